export { type Navigated, navigateTool, openFirstPage, url } from "./navigate.ts";
