import type { NamedTarget, NotedStep } from "../../protocol/flows.ts";
import type { Point } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains, elementAt, focusedElement, parentOf } from "../dom/flat-tree.ts";
import { controlRole, isControl, isEditingHost, isToggleInput, takesText } from "../dom/roles.ts";
import { checkedOf, currentValue } from "../dom/states.ts";
import { isSeeable } from "../dom/visibility.ts";
import { notifyDaemon } from "../runtime/messages.ts";
import { afterThisTask } from "../runtime/timing.ts";
import { nameTarget } from "./name-target.ts";
import type { StepNotes } from "./step-notes.ts";

type Input = NonNullable<NotedStep["input"]>;

/** A press of the mouse, described before the page has answered it. */
interface Press extends Point {
  element: Element;
  noted: NotedStep;
  /** The page's revision before the press, for one on a node that does not look like a control. */
  revision: number | undefined;
}

const DRAG_DISTANCE_PX = 8;
/** The browser sets these, and their `change` says what was chosen. */
const SET_BY_BROWSER = "select,option,input:is([type=checkbox],[type=radio],[type=file],[type=range],[type=color])";
const TICKED_BY_CLICK = /^(?:checkbox|switch|radio)$/;
const MODIFIERS = ["Control", "Meta", "Alt", "Shift"];
/** With Control or Meta these edit text, or go to the browser. */
const NOT_FOR_THE_PAGE = /^(?:[acvxyzflgnprtw\d+=-]|Arrow.*|Backspace|Delete|Home|End|Tab|Page.*|Insert)$/i;

/** Turns the person's input into steps, between their Record and their Done. At any other time it notes nothing. */
export class Recorder {
  readonly #dom: Dom;
  readonly #notes: StepNotes;
  #isOn = false;
  #press: Press | undefined;
  #lastClick: { element: Element; target: NamedTarget | undefined } | undefined;
  /** The field being typed into, as it was named before the first key, and the value last sent. */
  #editing: { field: Element; target: NamedTarget; value: string | undefined } | undefined;

  constructor(dom: Dom, notes: StepNotes) {
    this.#dom = dom;
    this.#notes = notes;
  }

  setRecording(on: boolean): void {
    this.#isOn = on;
    this.#press = this.#lastClick = this.#editing = undefined;
  }

  /** Takes a trusted event that is the person's, ahead of the page's handlers. */
  onEvent(event: Event): void {
    const [subject] = this.#isOn ? event.composedPath() : [];
    if (!(subject instanceof Element) || /move|over/.test(event.type)) return;
    if (event instanceof KeyboardEvent) this.#onKey(event);
    else if (event instanceof DragEvent) this.#onDrop(event, subject);
    else if (event instanceof MouseEvent) this.#onMouse(event, subject);
    else if (event.type === "beforeinput" || event.type === "paste") this.#beginEditing(subject);
    else if (event.type === "input") this.#onInput(subject);
  }

  #name(element: Element): NamedTarget {
    this.#dom.mutations.invalidate();
    return nameTarget(this.#dom, element, true);
  }

  #describe(element: Element, input: Input): NotedStep {
    return { input, target: this.#name(element), ...this.#notes.surroundings(element) };
  }

  #send(step: NotedStep): void {
    notifyDaemon({ type: "step", step });
  }

  #onMouse(event: MouseEvent, subject: Element): void {
    if (event.type === "click" && subject.matches(SET_BY_BROWSER)) this.#lastClick = undefined;
    if (event.type === "pointerdown") this.#onPress(event, subject);
    else if (event.type === "pointerup" || event.type === "contextmenu") this.#onRelease(event);
    else if (event.type === "dblclick" && this.#lastClick && !takesText(subject))
      this.#send({ input: { action: "click", click_count: 2 }, target: this.#lastClick.target, replacesClick: true });
    // Enter or Space on a control makes a click without a pointer. Enter in a field makes one too, on the form's button.
    else if (
      event.type === "click" &&
      event.detail === 0 &&
      subject === focusedElement() &&
      !subject.matches(SET_BY_BROWSER)
    )
      this.#sendClick(subject, this.#describe(subject, { action: "click" }));
  }

  #onPress(event: MouseEvent, subject: Element): void {
    this.#noteValue();
    this.#editing = this.#press = undefined;
    const control = this.#controlAt(subject);
    const element = control ?? withoutControls(subject);
    if (!element || element.matches(SET_BY_BROWSER) || event.button > 2) return;
    const modifiers = MODIFIERS.filter((name) => event.getModifierState(name));
    const button = event.button > 0 && { button: event.button === 1 ? "middle" : "right" };
    const click = { action: "click", ...button, ...(modifiers.length > 0 && { modifiers }) };
    const role = controlRole(element) ?? "";
    const tick = { action: "check", checked: role === "radio" || checkedOf(element) !== true };
    const noted = this.#describe(element, TICKED_BY_CLICK.test(role) ? tick : click);
    const revision = control ? undefined : this.#dom.mutations.revision();
    this.#press = { element, noted, revision, x: event.clientX, y: event.clientY };
  }

  #controlAt(subject: Element): Element | null {
    const operated = closest(
      subject,
      (each) => isControl(each) || (each instanceof HTMLLabelElement && each.control !== null),
    );
    if (operated) return operated instanceof HTMLLabelElement ? operated.control : operated;
    const showsHand = (each: Element | null): boolean => each !== null && getComputedStyle(each).cursor === "pointer";
    if (showsHand(subject)) return closest(subject, (each) => !showsHand(parentOf(each)));
    return closest(subject, (each) => this.#dom.impliedRoles.has(each));
  }

  #onRelease({ clientX: x, clientY: y }: MouseEvent): void {
    const press = this.#press;
    this.#press = undefined;
    if (!press) return;
    const under = elementAt(x, y);
    const hasMoved = Math.hypot(x - press.x, y - press.y) >= DRAG_DISTANCE_PX;
    if (hasMoved && (takesText(press.element) || getSelection()?.isCollapsed === false)) return;
    if (hasMoved && !contains(press.element, under)) this.#sendDrag(press, under);
    else if (press.revision === undefined) this.#sendClick(press.element, press.noted);
    // A click on plain text is a step only if the page answers it.
    else
      afterThisTask(
        () => this.#dom.mutations.revision() !== press.revision && this.#sendClick(press.element, press.noted),
      );
  }

  #sendClick(element: Element, noted: NotedStep): void {
    this.#lastClick = { element, target: noted.target };
    this.#send(noted);
  }

  #sendDrag({ noted }: Press, under: Element | null): void {
    if (under) this.#send({ ...noted, input: { action: "drag" }, to: this.#name(this.#controlAt(under) ?? under) });
  }

  #onDrop({ type, dataTransfer }: DragEvent, subject: Element): void {
    const files = [...(dataTransfer?.files ?? [])].map(({ name }) => name);
    if (type === "drop" && this.#press) this.#sendDrag(this.#press, subject);
    else if (type === "drop" && files.length > 0)
      this.#send(this.#describe(subject, { action: "upload", files, mode: "drop" }));
    this.#press = undefined;
  }

  #onKey(event: KeyboardEvent): void {
    const focused = focusedElement() ?? document.body;
    // An editor may cancel the key and write the character itself, and a mask rewrites the value after the input.
    if (event.type === "keyup") this.#noteValue();
    if (event.type !== "keydown" || event.isComposing || MODIFIERS.includes(event.key)) return;
    if (!isStep(event, focused)) {
      this.#beginEditing(focused);
      return;
    }
    this.#noteValue();
    const target = this.#editing?.field === focused ? this.#editing.target : undefined;
    // What the key does to the field, such as clearing it, is not the person's entry.
    this.#editing = undefined;
    const key = [...MODIFIERS.filter((name) => event.getModifierState(name)), event.key].join("+");
    const noted = this.#describe(focused, { action: "press", key });
    this.#send(
      focused === document.body
        ? { ...noted, target: { ...this.#name(focused), target: "body", text: undefined, isUncertain: false } }
        : { ...noted, ...(target && { target }) },
    );
  }

  #beginEditing(subject: Element): void {
    const field = closest(subject, isEditingHost) ?? subject;
    if (!takesText(field) || this.#editing?.field === field) return;
    this.#noteValue();
    this.#editing = { field, target: this.#name(field), value: currentValue(field) };
  }

  #onInput(subject: Element): void {
    if (subject instanceof HTMLSelectElement) {
      const values = [...subject.selectedOptions].map(({ label }) => label);
      const choice = subject.multiple ? { values } : { value: values[0] ?? "" };
      this.#send({ input: { action: "select", ...choice }, target: this.#name(subject) });
    } else if (isToggleInput(subject)) {
      this.#send({ input: { action: "check", checked: Reflect.get(subject, "checked") }, target: this.#name(subject) });
    } else if (subject instanceof HTMLInputElement && subject.type === "file") this.#onFiles(subject);
    else if (this.#editing && contains(this.#editing.field, subject)) this.#noteValue();
    else {
      // A picker or the browser's autofill sets a value with no key.
      this.#noteValue();
      this.#editing = { field: subject, target: this.#name(subject), value: undefined };
      this.#noteValue();
    }
  }

  /** An upload is named by the button or the label that opened its chooser, as the input is often hidden. */
  #onFiles(input: HTMLInputElement): void {
    const upload = { action: "upload", files: [...(input.files ?? [])].map(({ name }) => name) };
    if (upload.files.length === 0) return;
    const opener = this.#lastClick?.target;
    const label = isSeeable(input) ? undefined : [...(input.labels ?? [])].find(isSeeable);
    const noted = this.#describe(label ?? input, upload);
    this.#send(opener ? { ...noted, target: opener, replacesClick: true } : noted);
  }

  /** The value of a sensitive field never leaves the page this way. */
  #noteValue(): void {
    const editing = this.#editing;
    const value = editing?.field.isConnected ? currentValue(editing.field) : undefined;
    if (!editing || value === undefined || value === editing.value) return;
    editing.value = value;
    // A card number shows what it is only once it is whole.
    const secret = editing.target.secret ?? (this.#dom.sensitive.has(editing.field) ? "other" : undefined);
    this.#send({ input: { action: "fill", value: secret ? "" : value }, target: { ...editing.target, secret } });
  }
}

/** Whether a key does something that neither a value nor a click will tell of. */
function isStep({ key, ctrlKey, metaKey, altKey }: KeyboardEvent, focused: Element): boolean {
  if ((ctrlKey || metaKey) && !altKey) return !NOT_FOR_THE_PAGE.test(key);
  if (focused.matches("select")) return false;
  if (key === "Escape") return true;
  if (key === "Enter")
    return (
      !focused.matches(
        "a[href],button,summary,textarea,input:is([type=submit],[type=button],[type=image],[type=file])",
      ) && !(focused instanceof HTMLElement && focused.isContentEditable)
    );
  const movesInList =
    focused.matches("[role=combobox],[aria-autocomplete]") ||
    closest(focused, (each) => each.matches("[role=listbox],[role=menu]")) !== null;
  return movesInList && (key === "ArrowDown" || key === "ArrowUp");
}

/**
 * What stands for a click that hit no control. The middle of a box may be a control, so a click on the background, as
 * closes a menu, becomes one on a heading.
 */
function withoutControls(subject: Element): Element | undefined {
  if (subject.childElementCount === 0 && /\S/.test(subject.textContent)) return subject;
  const isPlain = (each: Element): boolean =>
    isSeeable(each) && !closest(each, isControl) && ![...each.querySelectorAll("*")].some(isControl);
  return isPlain(subject) && subject.childElementCount < 4
    ? subject
    : [...document.querySelectorAll("h1,h2,h3")].find(isPlain);
}
