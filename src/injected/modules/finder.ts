import { finder } from "@medv/finder";
import { provide } from "../modules.ts";

provide("finder", finder);
