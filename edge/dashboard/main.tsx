import "./styles/base.css";
import "./styles/shell.css";
import "./styles/controls.css";
import "./styles/surfaces.css";
import "./styles/trajectory.css";
import { render } from "preact";
import { App } from "./shell/app.tsx";
import { followSignInLink } from "./shell/sign-in.tsx";

await followSignInLink();
// A link that is opened in a tab which already shows the dashboard changes only the fragment.
addEventListener("hashchange", followSignInLink);
render(<App />, document.body.appendChild(document.createElement("div")));
