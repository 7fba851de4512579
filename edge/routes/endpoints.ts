import {
  type AddEndpointRequest,
  addEndpointSchema,
  type Endpoint,
  type EndpointList,
  endpointListSchema,
  endpointSchema,
} from "../../shared/schemas/endpoints.ts";
import type { AccountRoute, Route } from "./route.ts";

const addEndpointRoute: AccountRoute<AddEndpointRequest, Endpoint> = {
  operation: "addEndpoint",
  method: "post",
  path: "/v1/endpoints",
  summary: "Register a judge or a verifier of your own",
  description: "It replaces any of the same name. The secret is stored encrypted. Nothing is called yet.",
  access: "account",
  body: addEndpointSchema,
  example: { name: "grader", url: "https://llm.example.com/v1", secret: "sk-...", model: "Qwen/Qwen3-32B" },
  answer: endpointSchema,
  errors: ["storage_failed"],
  inAccount: (request, { endpoints }) => endpoints.add(request),
};

const listEndpointsRoute: AccountRoute<undefined, EndpointList> = {
  operation: "listEndpoints",
  method: "get",
  path: "/v1/endpoints",
  summary: "List the endpoints",
  description: "An account sees only its own.",
  access: "account",
  answer: endpointListSchema,
  errors: [],
  inAccount: async (_, { endpoints }) => ({ endpoints: await endpoints.list() }),
};

const getEndpointRoute: AccountRoute<undefined, Endpoint> = {
  operation: "getEndpoint",
  method: "get",
  path: "/v1/endpoints/{name}",
  summary: "Show an endpoint",
  description: "Without its secret.",
  access: "account",
  answer: endpointSchema,
  errors: ["not_found"],
  inAccount: (_, { endpoints, inUrl }) => endpoints.find(inUrl.name ?? ""),
};

const removeEndpointRoute: AccountRoute<undefined, Endpoint> = {
  operation: "removeEndpoint",
  method: "delete",
  path: "/v1/endpoints/{name}",
  summary: "Remove an endpoint and its secret",
  description: "Answers with what was removed. Requests that are already running finish.",
  access: "account",
  answer: endpointSchema,
  errors: ["not_found", "storage_failed"],
  inAccount: (_, { endpoints, inUrl }) => endpoints.remove(inUrl.name ?? ""),
};

export const ENDPOINT_ROUTES: Route[] = [addEndpointRoute, listEndpointsRoute, getEndpointRoute, removeEndpointRoute];
