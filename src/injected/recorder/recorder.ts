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
import { DRAG_DISTANCE_PX, type DropPlace, PersonsDrag } from "./persons-drag.ts";
import type { StepNotes } from "./step-notes.ts";

type Input = NonNullable<NotedStep["input"]>;

/** A press of the mouse, described before the page has answered it. */
interface Press extends Point {
  element: Element;
  noted: NotedStep;
  /** The page's revision before the press, for one on a node that does not look like a control. */
  revision: number | undefined;
  drag: PersonsDrag;
  /** The drag's source, named before it has moved. */
  held: NamedTarget | undefined;
  /** It has been sent as a click. */
  isSent?: boolean;
}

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
  /** The last two presses that were let go in place, which may be a double click. */
  #released: Press[] = [];
  #lastClick: { element: Element; target: NamedTarget | undefined } | undefined;
  /** The field being typed into, as it was named before the first key, and the value last sent. */
  #editing: { field: Element; target: NamedTarget; value: string | undefined } | undefined;

  constructor(dom: Dom, notes: StepNotes) {
    this.#dom = dom;
    this.#notes = notes;
  }

  setRecording(on: boolean): void {
    this.#isOn = on;
    this.#takePress()?.drag.end();
    this.#lastClick = this.#editing = undefined;
    this.#released = [];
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
    else if (event.type === "dblclick") this.#onDoubleClick();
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
    this.#editing = undefined;
    this.#takePress()?.drag.end();
    const control = this.#controlAt(subject);
    const element = control ?? withoutControls(subject) ?? subject;
    if (element.matches(SET_BY_BROWSER) || event.button > 2) {
      this.#released = [];
      return;
    }
    const modifiers = MODIFIERS.filter((name) => event.getModifierState(name));
    const button = event.button > 0 && { button: event.button === 1 ? "middle" : "right" };
    const click = { action: "click", ...button, ...(modifiers.length > 0 && { modifiers }) };
    const role = controlRole(element) ?? "";
    const tick = { action: "check", checked: role === "radio" || checkedOf(element) !== true };
    const noted = this.#describe(element, TICKED_BY_CLICK.test(role) ? tick : click);
    const drag = new PersonsDrag(control ?? subject);
    const held = drag.source === element ? noted.target : this.#name(drag.source);
    const revision = control ? undefined : this.#dom.mutations.revision();
    this.#press = { element, noted, revision, drag, held, x: event.clientX, y: event.clientY };
  }

  #takePress(): Press | undefined {
    const press = this.#press;
    this.#press = undefined;
    return press;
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
    const press = this.#takePress();
    if (!press) return;
    const { element, drag, revision } = press;
    const hasMoved = Math.hypot(x - press.x, y - press.y) >= DRAG_DISTANCE_PX;
    if (hasMoved && !takesText(element) && !hasSlipped(press, { x, y })) {
      this.#onDragged(press, { x, y });
      return;
    }
    drag.end();
    if (hasMoved && takesText(element)) return;
    this.#released = [...this.#released.slice(-1), press];
    const send = (): void => {
      press.isSent = true;
      this.#sendClick(element, press.noted);
    };
    if (revision === undefined) send();
    // A click on plain text is a step only if the page answers it, and a double click has not taken it over.
    else afterThisTask(() => this.#released.includes(press) && this.#dom.mutations.revision() !== revision && send());
  }

  /** The first press names it, as the page may draw the node anew after each click. */
  #onDoubleClick(): void {
    const presses = this.#released.splice(0);
    const [first, second] = presses;
    if (!first || !second || takesText(first.element) || first.noted.input?.action !== "click") return;
    const input = { ...first.noted.input, click_count: 2 };
    const replacesClicks = presses.filter(({ isSent }) => isSent).length;
    this.#send({ ...first.noted, input, replacesClicks });
  }

  /** Selecting text and pulling a scroll bar are no steps, and differ from a drag in that the page does not answer. */
  #onDragged(press: Press, point: Point): void {
    const { drag } = press;
    const place = drag.placeAt(point);
    const mayBeIdle = (!place || getSelection()?.isCollapsed === false) && !drag.source.matches("canvas");
    if (!mayBeIdle || drag.isAnswered) this.#sendDrag(press, place);
    else afterThisTask(() => (drag.isAnswered ? this.#sendDrag(press, place) : drag.end()));
  }

  #sendClick(element: Element, noted: NotedStep): void {
    this.#lastClick = { element, target: noted.target };
    this.#send(noted);
  }

  /** The step goes at once, ahead of the requests that the drop causes. One that gets no `to` is reported as left out. */
  #sendDrag({ noted, held, drag }: Press, under: DropPlace | undefined): void {
    const named = (place: DropPlace | undefined): NotedStep["dropped"] =>
      place && {
        to: this.#name(place.side ? place.element : (this.#controlAt(place.element) ?? place.element)),
        side: place.side,
      };
    const { modifiers } = noted.input ?? { modifiers: undefined };
    this.#send({ ...noted, input: { action: "drag", modifiers }, target: held });
    const atPointer = named(under);
    afterThisTask(() => {
      // A list's placeholder goes with the drop. Any other node under the pointer is the place, unless an item was put beside one.
      const inList = drag.placeInList();
      const isGone = under?.element.isConnected === false;
      const dropped = inList && (inList.side || !under || isGone) ? named(inList) : atPointer;
      drag.end();
      if (dropped) this.#send({ dropped });
    });
  }

  #onDrop({ type, dataTransfer, clientX: x, clientY: y }: DragEvent, subject: Element): void {
    const files = [...(dataTransfer?.files ?? [])].map(({ name }) => name);
    const press = this.#takePress();
    if (press && type === "drop") this.#sendDrag(press, press.drag.placeAt({ x, y }));
    // Without a drop in this frame, it was given up, or dropped in another, or a list has moved the item on the way.
    else if (press && (dataTransfer?.dropEffect !== "none" || press.drag.placeInList()))
      this.#sendDrag(press, undefined);
    else if (press) press.drag.end();
    else if (type === "drop" && files.length > 0)
      this.#send(this.#describe(subject, { action: "upload", files, mode: "drop" }));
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
    this.#send(opener ? { ...noted, target: opener, replacesClicks: 1 } : noted);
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

/** A hand may slip during a click. On a control that stays where it is, and is no slider, that is still a click. */
function hasSlipped({ element, revision, drag }: Press, { x, y }: Point): boolean {
  const isControlAtRest = revision === undefined && !drag.hasSourceMoved && !element.matches("canvas,[role=slider]");
  return isControlAtRest && contains(element, elementAt(x, y));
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
