declare module "fs-native-extensions" {
  /** Takes a lock, exclusive unless `shared`; false when it is held. Closing the file releases it. */
  export function tryLock(fd: number, options?: { shared: boolean }): boolean;
}
