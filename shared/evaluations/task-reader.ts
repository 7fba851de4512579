import { asCompletionObject, fieldsOf } from "../conversation/turns.ts";
import { RequestError } from "../errors.ts";
import type { TaskReading } from "../file-protocol.ts";
import { asText } from "../json.ts";
import { formatCount, LIMITS } from "../limits.ts";
import type { Item } from "../metrics/cases.ts";
import { cellOrNone, isMessages, numberOrStructured, structuredIfJson } from "../rows/cells.ts";
import { folded, quoted } from "../rows/columns.ts";
import type { ChosenMapping } from "../rows/mapping.ts";
import type { Row } from "../rows/row.ts";
import type { TaskOptions } from "../schemas/metrics.ts";
import { stepLabelsIn, trainingStepIn, truthIn } from "./cell-values.ts";
import { type ColumnOptions, completionCount, type RowShape, TaskColumn } from "./task-column.ts";
import { labelOptionsOf } from "./tasks.ts";

/** What a row says of one of its completions. */
export type Told = Pick<Item, "label" | "wrongSteps" | "isFirstWrongOnly" | "stepCount" | "answer" | "step">;

export interface TaskRow {
  /** With `completion_metadata` dealt out to its completions. */
  row: Row;
  subset: string | null;
  told: Told[];
}

/** `solutionLabels` is for ProcessBench's layout, where `label` is the number of a step. */
type Columns = Partial<Record<"subset" | "labels" | "solutionLabels" | "stepLabels" | "answers" | "step", TaskColumn>>;

const SUBSET_CHARACTERS = 200;

/** Reads what a task needs from a dataset's rows. It refuses a dataset that would give figures with no meaning. */
export class TaskReader {
  readonly #task: TaskOptions;
  readonly #columns: Columns;
  readonly #metadata: [name: string, TaskColumn][];
  readonly #subsets = new Set<string>();
  readonly #used = new Set<TaskColumn>();
  #names: string[] = [];
  #labels: TaskColumn | undefined;
  #spellings: RowShape["spellings"] = new Map();
  #reference: RowShape["reference"];
  /** The path of the chosen completions, in a file of preferences. */
  #chosenPath: string | undefined;

  constructor({ task, completion_metadata }: TaskReading) {
    this.#task = task;
    this.#columns = columnsOf(task);
    this.#metadata = Object.entries(completion_metadata).map(([name, given]) => [
      name,
      new TaskColumn({ param: `completion_metadata.${name}`, given, isShared: true }),
    ]);
  }

  get paths(): string[] {
    const columns = [...Object.values(this.#columns), ...this.#metadata.map(([, column]) => column)];
    return columns.flatMap((column) => column.paths);
  }

  /** Before each file's first row. */
  openFile({ layout, columns }: ChosenMapping, names: string[]): void {
    this.#names = names;
    this.#labels = this.#columns[layout === "processbench" ? "solutionLabels" : "labels"];
    this.#reference = columns.reference;
    this.#spellings = new Map(names.map((name) => [folded(name), name]));
    const sides = columns.completion ?? columns.steps;
    const isAsked = this.#task.type === "preference";
    const isKnown = layout === "preference" || layout === "rewardbench2";
    this.#chosenPath = (isAsked || isKnown) && Array.isArray(sides) && sides.length === 2 ? sides[0] : undefined;
    if (!isAsked || this.#chosenPath !== undefined) return;
    const problem = ["chosen", "rejected"].every((name) => this.#spellings.has(name))
      ? 'the dataset was not read by its "chosen" and "rejected". Give it the layout preference.'
      : 'preference needs the columns "chosen" and "rejected", or a mapping whose `completion` names two columns, ' +
        "the chosen one first.";
    const message = `task: ${problem} The columns are ${quoted(names)}.`;
    throw new RequestError("invalid_request", message, "task");
  }

  read(row: Row): TaskRow {
    const shape = { spellings: this.#spellings, reference: this.#reference, chosen: this.#chosenIn(row) };
    const read = <Value>(column: TaskColumn | undefined, parse: (value: unknown, index: number) => Value) => {
      if (column) this.#used.add(column);
      return column?.read(row, shape, parse) ?? [];
    };
    const { subset, solutionLabels, stepLabels, answers, step } = this.#columns;
    const completions = "group" in row ? row.group.completions : [];
    const stepCounts = completions.map((completion) => fieldsOf(completion).steps?.length);
    const chosen = labelOptionsOf(this.#task).labels == null ? shape.chosen : undefined;
    // An audit can do without labels, so it does not risk taking the number of a step for one.
    const isOfSteps = this.#task.type === "audit" && stepCounts.some((count) => count !== undefined);
    const truths = chosen === undefined ? read(isOfSteps ? solutionLabels : this.#labels, truthIn) : [];
    const wrong = read(stepLabels, (value, index) => stepLabelsIn(value, stepCounts[index]));
    const [finals, steps] = [read(answers, asText), read(step, trainingStepIn)];
    const told = Array.from({ length: Math.min(completionCount(row), LIMITS.requestCompletions) }, (_, index): Told => {
      // A bad row of preferences may have been counted as one completion, which is then on neither side.
      const label = chosen === undefined || completionCount(row) < 2 ? (truths[index] ?? null) : index < chosen;
      return { label, stepCount: stepCounts[index], ...wrong[index], answer: finals[index], step: steps[index] };
    });
    const dealt = this.#metadata.map(([name, column]) => [name, read(column, numberOrStructured)] as const);
    return { row: withMetadata(row, dealt), subset: this.#subset(read(subset, asText)[0]?.trim()), told };
  }

  /** After the last row. Gives its warnings. */
  finish(): string[] {
    return [...this.#used].flatMap((column) => column.finish(this.#names));
  }

  #chosenIn(row: Row): number | undefined {
    if (this.#chosenPath === undefined) return undefined;
    if (completionCount(row) <= 2) return 1;
    const cell = structuredIfJson(cellOrNone(row.cells, this.#chosenPath));
    return Array.isArray(cell) && !isMessages(cell) ? cell.length : 1;
  }

  #subset(name: string | undefined): string | null {
    if (name === undefined) return null;
    if (name.length <= SUBSET_CHARACTERS && this.#subsets.add(name).size <= LIMITS.subsets) return name;
    const limits = `${formatCount(LIMITS.subsets)} subsets, with names of up to ${SUBSET_CHARACTERS} characters`;
    const message = `task.subset: an evaluation can have ${limits}. Name a coarser column.`;
    throw new RequestError("limit_exceeded", message, "task.subset");
  }
}

/** Those that the task does not read are absent. */
function columnsOf(task: TaskOptions): Columns {
  const column = (name: string, options: Omit<ColumnOptions, "param">): TaskColumn =>
    new TaskColumn({ param: `task.${name}`, ...options });
  const { labels: given, checker } = labelOptionsOf(task);
  // The second is PRMBench's.
  const subsetNames = task.type === "steps" ? ["subset", "classification"] : ["subset"];
  const columns: Columns = {
    subset: column("subset", { given: task.subset, usual: subsetNames, isOptional: true, isShared: true }),
  };
  if (task.type === "steps") {
    const remedy = "Name the column of wrong steps.";
    columns.stepLabels = column("labels", { given, usual: ["error_steps", "label", "labels"], remedy });
  } else if (task.type !== "preference" && task.type !== "outputs" && checker == null) {
    const remedy = "Name the column of labels, or give the task a `checker`.";
    const options = { given, remedy, isOptional: task.type === "audit" };
    columns.labels = column("labels", { ...options, usual: ["label", "labels", "correct", "is_correct"] });
    columns.solutionLabels = column("labels", { ...options, usual: ["final_answer_correct", "correct", "is_correct"] });
  }
  if (task.type === "best_of_n" && task.answers != null) columns.answers = column("answers", { given: task.answers });
  if (task.type === "rollouts") {
    const [usual, remedy] = [["step", "global_step", "training_step"], "Name the column of the training step."];
    columns.step = column("step", { given: task.step, usual, remedy, isShared: true });
  }
  return columns;
}

function withMetadata(row: Row, dealt: (readonly [name: string, values: unknown[]])[]): Row {
  if (dealt.length === 0 || !("group" in row)) return row;
  const completions = row.group.completions.map((completion, index) => {
    const named = Object.fromEntries(dealt.map(([name, values]) => [name, values[index]]));
    const fields = asCompletionObject(completion);
    return { ...fields, metadata: { ...fields.metadata, ...named } };
  });
  return { ...row, group: { ...row.group, completions } };
}
