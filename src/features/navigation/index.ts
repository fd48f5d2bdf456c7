export { gotoStep, type Navigated, navigateTool, openFirstPage, url } from "./navigate.ts";
