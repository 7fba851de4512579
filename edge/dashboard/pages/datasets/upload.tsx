import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Dataset } from "../../../../shared/schemas/datasets.ts";
import { useAction } from "../../api/hooks.ts";
import { post } from "../../api/request.ts";
import { FormDialog } from "../../components/dialog.tsx";
import { TextField } from "../../components/fields.tsx";
import { Icon } from "../../components/icon.tsx";
import { Card } from "../../components/layout.tsx";
import { formatSize } from "../../components/size.ts";
import { ErrorNotice, Progress } from "../../components/states.tsx";
import { navigate } from "../../router.tsx";
import { sendFile } from "./send-file.ts";

const show = ({ id }: Dataset): void => navigate(`/datasets/${id}`);

/** Takes a file that is chosen or dropped, and then opens its dataset. Leaving the page stops it. */
export function Upload(): VNode {
  const [file, setFile] = useState<File>();
  const [sentBytes, setSentBytes] = useState(0);
  const [isOver, setOver] = useState(false);
  const leaving = useMemo(() => new AbortController(), []);
  useEffect(() => () => leaving.abort(), [leaving]);
  const upload = useAction(async (files: File[]) => {
    setFile(files.length === 1 ? files[0] : undefined);
    setSentBytes(0);
    if (files.length > 1) throw new Error("A dataset is one file. Drop them one at a time.");
    if (files[0]) show(await sendFile(files[0], setSentBytes, leaving.signal));
  });
  function drag(event: DragEvent): void {
    event.preventDefault();
    setOver(event.type === "dragover");
    if (event.type === "drop") void upload.run([...(event.dataTransfer?.files ?? [])]);
  }

  if (upload.isBusy && file) {
    return (
      <Card
        title={`Uploading ${file.name}`}
        description={`${formatSize(sentBytes)} of ${formatSize(file.size)}. Keep this page open.`}
      >
        <Progress label="Upload" value={sentBytes} max={file.size} />
      </Card>
    );
  }
  return (
    <>
      <label class={isOver ? "drop-zone over" : "drop-zone"} onDragOver={drag} onDragLeave={drag} onDrop={drag}>
        <Icon name="upload" />
        <strong>Choose a file, or drop it here</strong>
        <span class="note">JSON Lines, JSON, CSV or Parquet, gzipped or not. Its columns are recognised.</span>
        <input type="file" class="unseen" onChange={(event) => upload.run([...(event.currentTarget.files ?? [])])} />
      </label>
      <ErrorNotice error={upload.error} onRetry={file && (() => upload.run([file]))} />
    </>
  );
}

export function ImportDialog({ onClose }: { onClose: () => void }): VNode {
  const [url, setUrl] = useState("");
  const start = (): Promise<void> => post<Dataset>("/v1/datasets/imports", { url: url.trim() }).then(show);
  return (
    <FormDialog title="Import" onSubmit={start} onClose={onClose}>
      <TextField
        label="Object or prefix"
        placeholder="s3://bucket/rollouts/"
        hint="In a bucket that this account has added with rewardline buckets."
        {...{ value: url, onChange: setUrl, required: true, isCode: true }}
      />
    </FormDialog>
  );
}
