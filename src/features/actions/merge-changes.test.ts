import { expect, test } from "vitest";
import { mergeChanges } from "./merge-changes.ts";

test.for([
  [["+ Loading…", "+ 3 results\n- Loading…"], "+ 3 results"],
  [["~ [@e1 button Saving; disabled]", "~ [@e1 button Save]"], "~ [@e1 button Save]"],
  [["+ [@e2 button Stop]", "~ [@e2 button Again]"], "+ [@e2 button Again]"],
  [["~ [@e1 button Saving]", "- [@e1 button Saving]"], "- [@e1 button Saving]"],
  [["+ Tea [@e1 button Add]", "~ [@e1 button Added]"], "+ Tea [@e1 button Add]\n~ [@e1 button Added]"],
  [["+ - Sending|[@e2 button Stop; focused]", "- Sending Stop"], ""],
  [["+ Tea\n- Tea"], "+ Tea\n- Tea"],
  [["+ A\n(more changed: read the page again)", "+ B"], "+ A\n+ B\n(more changed: read the page again)"],
] as const)("%j are told as %j", ([parts, merged]) => expect(mergeChanges([...parts])).toBe(merged));
