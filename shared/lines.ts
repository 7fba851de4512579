/**
 * Splits a stream of text at line feeds. A line longer than `maxLength` is cut to one character more than that,
 * so the caller can tell, and memory stays bounded.
 */
export async function* splitLines(chunks: AsyncIterable<string>, maxLength = Infinity): AsyncGenerator<string> {
  let line = "";
  for await (const chunk of chunks) {
    for (const [index, piece] of chunk.split("\n").entries()) {
      if (index > 0) {
        yield line;
        line = "";
      }
      line += piece.slice(0, maxLength + 1 - line.length);
    }
  }
  if (line !== "") yield line;
}
