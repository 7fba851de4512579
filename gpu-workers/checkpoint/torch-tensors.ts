import { z } from "zod";
import { messageOf } from "../../shared/errors.ts";
import { PythonCall, PythonName } from "./pickle.ts";
import { unsupported } from "./refusal.ts";
import { elementCount, type StoredTensor } from "./stored-tensor.ts";
import { readTorchFile } from "./torch-file.ts";

const STORAGES = new Map([
  ["torch.FloatStorage", { dtype: "F32", bytes: 4 }],
  ["torch.HalfStorage", { dtype: "F16", bytes: 2 }],
  ["torch.BFloat16Storage", { dtype: "BF16", bytes: 2 }],
  ["torch.DoubleStorage", { dtype: "F64", bytes: 8 }],
  ["torch.LongStorage", { dtype: "I64", bytes: 8 }],
  ["torch.IntStorage", { dtype: "I32", bytes: 4 }],
  ["torch.ShortStorage", { dtype: "I16", bytes: 2 }],
  ["torch.CharStorage", { dtype: "I8", bytes: 1 }],
  ["torch.ByteStorage", { dtype: "U8", bytes: 1 }],
  ["torch.BoolStorage", { dtype: "BOOL", bytes: 1 }],
]);
const DICT = "collections.OrderedDict";
const TENSOR = "torch._utils._rebuild_tensor_v2";
const PARAMETER = "torch._utils._rebuild_parameter";

// A pickle can use one long list many times over, so a length is checked before the items are.
const short = z.custom<unknown[]>((value) => Array.isArray(value) && value.length <= 8);
const count = z.int().nonnegative();
const counts = short.pipe(z.array(count));
const storageSchema = z.tuple(
  [z.literal("storage"), z.instanceof(PythonName), z.string(), z.string(), count],
  z.null(),
);
const noFlags = z.map(z.unknown(), z.unknown()).max(0).nullish();
const viewSchema = short.pipe(
  z.tuple([short.pipe(storageSchema), count, counts, counts, z.boolean(), z.unknown(), noFlags]),
);

/** A tensor as a window on a storage. */
interface View extends Pick<StoredTensor, "dtype" | "shape" | "bytes" | "isTransposed"> {
  key: string;
  storageBytes: number;
  skippedBytes: number;
}

/** Lists a `pytorch_model.bin`, which must be a dict of tensors and nothing else. */
export async function listTorchTensors(path: string, name: string): Promise<Map<string, StoredTensor>> {
  try {
    const { value, locate } = await readTorchFile(path, refuseOtherName);
    const items = value instanceof PythonCall && value.callee === DICT ? value.items : value;
    if (!(items instanceof Map)) throw new Error("it is not a dict of tensors");
    const views = [...items].map(([key, item]): [string, View] => {
      if (typeof key !== "string" || key.length > 1000) throw new Error("it has a key that is not a tensor's name");
      return [key, viewOf(key, item)];
    });
    const ranges = locate(new Map(views.map(([, { key, storageBytes }]) => [key, storageBytes])));
    return new Map(
      views.map(([tensor, { key, storageBytes, skippedBytes, ...rest }]) => {
        const range = ranges.get(key);
        if (range?.bytes !== storageBytes || skippedBytes + rest.bytes > storageBytes) {
          throw new Error(`the data of ${tensor} is missing or cut short`);
        }
        return [tensor, { ...rest, path, offset: range.offset + skippedBytes }];
      }),
    );
  } catch (error) {
    throw unsupported(`${name} cannot be read: ${messageOf(error).slice(0, 400)}`);
  }
}

function refuseOtherName(name: string): void {
  if (STORAGES.has(name) || [DICT, TENSOR, PARAMETER].includes(name)) return;
  throw new Error(`it refers to ${JSON.stringify(name)}, and only tensors are read. Nothing in it was run`);
}

function viewOf(name: string, item: unknown): View {
  const call = item instanceof PythonCall && item.callee === PARAMETER ? item.args[0] : item;
  const view = call instanceof PythonCall && call.callee === TENSOR && viewSchema.safeParse(call.args).data;
  const element = view && STORAGES.get(view[0][1].name);
  if (!view || !element) throw new Error(`${name} is not a plain tensor, and only tensors are read`);
  const [[, , key, , storageCount], skipped, shape, strides] = view;
  const isContiguous = (sizes: number[], steps: number[]): boolean =>
    sizes.every((size, axis) => size === 1 || steps[axis] === elementCount(sizes.slice(axis + 1)));
  const isTransposed = !isContiguous(shape, strides);
  if (isTransposed && !(shape.length === 2 && isContiguous(shape.toReversed(), strides.toReversed()))) {
    throw new Error(`${name} is not contiguous. Save the model as safetensors`);
  }
  return {
    key,
    dtype: element.dtype,
    shape,
    isTransposed,
    bytes: elementCount(shape) * element.bytes,
    storageBytes: storageCount * element.bytes,
    skippedBytes: skipped * element.bytes,
  };
}
