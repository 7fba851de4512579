import { z } from "zod";
import { readSettings } from "../checkpoint/refusal.ts";

export interface Rotary {
  /** Radians per position, for each pair of a head's channels. */
  frequencies: number[];
  /** Multiplies the cosines and sines. */
  scale: number;
}

const positive = z.number().positive();
const settings = z.looseObject({}).nullish();
const configSchema = z.object({
  rope_theta: positive.nullish(),
  rope_scaling: settings,
  rope_parameters: settings,
  partial_rotary_factor: z.literal(1).nullish(),
  original_max_position_embeddings: positive.nullish(),
});

const common = z.object({
  rope_type: z.enum(["default", "linear", "llama3", "yarn"]),
  rope_theta: positive,
  partial_rotary_factor: z.literal(1).nullish(),
});
const linear = z.object({ factor: positive });
const llama3 = linear.extend({
  low_freq_factor: positive,
  high_freq_factor: positive,
  original_max_position_embeddings: positive,
});
const yarn = linear.extend({
  original_max_position_embeddings: positive,
  attention_factor: positive.nullish(),
  beta_fast: positive.nullish(),
  beta_slow: positive.nullish(),
  truncate: z.literal(true).nullish(),
  mscale: z.null().optional(),
  mscale_all_dim: z.null().optional(),
});

// An error in a frequency's last bit grows with the position, so these round where PyTorch's float32 does.
const f32 = Math.fround;

/** Reads the rotary embedding as transformers 4 (`rope_scaling`) or 5 (`rope_parameters`) writes it. */
export function readRotary(rawConfig: unknown, headWidth: number, maxTokens: number): Rotary {
  const config = readSettings(configSchema, rawConfig, "config.json");
  const field = config.rope_scaling ? "rope_scaling" : "rope_parameters";
  const given = config[field] ?? {};
  const merged = {
    rope_type: given.type ?? "default",
    rope_theta: config.rope_theta ?? config.rope_parameters?.rope_theta ?? 10_000,
    ...given,
    original_max_position_embeddings:
      config.original_max_position_embeddings ?? given.original_max_position_embeddings ?? maxTokens,
  };
  const read = <Schema extends z.ZodType>(schema: Schema): z.output<Schema> =>
    readSettings(schema, merged, `${field} of config.json`);

  const { rope_type, rope_theta } = read(common);
  const periods = Array.from({ length: headWidth / 2 }, (_, i) => f32(f32(rope_theta) ** f32((2 * i) / headWidth)));
  const frequencies = periods.map((period) => f32(1 / period));
  switch (rope_type) {
    case "default":
      return { frequencies, scale: 1 };
    case "linear": {
      const { factor } = read(linear);
      return { frequencies: frequencies.map((frequency) => f32(frequency / factor)), scale: 1 };
    }
    case "llama3":
      return { frequencies: stretchLlama3(frequencies, read(llama3)), scale: 1 };
    case "yarn":
      return stretchYarn(periods, rope_theta, read(yarn));
  }
}

function stretchLlama3(frequencies: number[], options: z.infer<typeof llama3>): number[] {
  const { factor, low_freq_factor: low, high_freq_factor: high } = options;
  return frequencies.map((frequency) => {
    const turns = f32(options.original_max_position_embeddings / f32((2 * Math.PI) / frequency));
    const kept = f32(clamp((turns - low) / (high - low)));
    return f32(f32(f32(f32(1 - kept) * frequency) / factor) + f32(kept * frequency));
  });
}

function stretchYarn(periods: number[], theta: number, options: z.infer<typeof yarn>): Rotary {
  const { factor } = options;
  const pairThatTurns = (turns: number): number =>
    (periods.length * Math.log(options.original_max_position_embeddings / (turns * 2 * Math.PI))) / Math.log(theta);
  const first = Math.max(Math.floor(pairThatTurns(options.beta_fast ?? 32)), 0);
  const last = Math.min(Math.ceil(pairThatTurns(options.beta_slow ?? 1)), 2 * periods.length - 1);
  const frequencies = periods.map((period, pair) => {
    const kept = f32(1 - f32(clamp((pair - first) / (last - first || 0.001))));
    return f32(f32(f32(1 / f32(factor * period)) * f32(1 - kept)) + f32(f32(1 / period) * kept));
  });
  return { frequencies, scale: options.attention_factor ?? (factor > 1 ? 0.1 * Math.log(factor) + 1 : 1) };
}

function clamp(share: number): number {
  return Math.min(Math.max(share, 0), 1);
}
