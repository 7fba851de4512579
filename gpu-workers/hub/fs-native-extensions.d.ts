declare module "fs-native-extensions" {
  /** Takes an exclusive lock on a file open for writing; false when it is held. Closing the file releases it. */
  export function tryLock(fd: number): boolean;
}
