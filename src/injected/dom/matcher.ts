/**
 * A quicker `matches`, for a test that every element of a read goes through. Each selector of the list must be a bare tag
 * or an attribute, as in `li,[role=row]`.
 */
export function matcherFor(list: string): (element: Element) => boolean {
  const selectors = list.split(",");
  const tags = new Set(selectors.filter((selector) => !selector.startsWith("[")));
  const byAttribute = selectors.filter((selector) => !tags.has(selector)).join();
  return (element) => tags.has(element.localName) || (element.hasAttributes() && element.matches(byAttribute));
}
