const PAGES_A_STINT = 200;

/** Gives false when there are too many for one go. */
export async function deleteBlobs(bucket: R2Bucket, prefixes: string[]): Promise<boolean> {
  let pages = 0;
  for (const prefix of prefixes) {
    for (let isMore = true; isMore; pages++) {
      if (pages >= PAGES_A_STINT) return false;
      const { objects, truncated } = await bucket.list({ prefix });
      if (objects.length > 0) await bucket.delete(objects.map(({ key }) => key));
      isMore = truncated;
    }
  }
  return true;
}
