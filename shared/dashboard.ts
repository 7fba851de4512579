export const DASHBOARD_PATH = "/dashboard";

/** A POST with a printed link's code as its bearer token is answered with a Session. */
export const SIGN_IN_PATH = `${DASHBOARD_PATH}/sign-in`;

export interface Session {
  key: string;
}
