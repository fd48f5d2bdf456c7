import { expect, test } from "vitest";
import { looksLikeWrite } from "./urls.ts";

test.each([
  ["/wp-admin/post.php?post=15&action=trash&_wpnonce=1f2e", true],
  ["/doku.php?do=logout", true],
  ["/index.php?action=delete_user&user=ada", true],
  ["/orders/42/cancel", true],
  ["/remove.php?item_id=a7", true],
  ["/list?delete=3", true],
  ["/logout", true],
  ["/wp-admin/post.php?post=15&action=edit", false],
  ["/wp-admin/edit.php?post_status=trash&trashed=1", false],
  ["/search?q=delete", false],
  ["/docs/commands/delete", false],
  ["/2024/05/cancel-culture", false],
  ["/track?action=delivery", false],
  ["/authorize?client_id=app&nonce=1", false],
])("%s looks like a write: %s", (path, expected) => {
  expect(looksLikeWrite(`https://example.com${path}`)).toBe(expected);
});
