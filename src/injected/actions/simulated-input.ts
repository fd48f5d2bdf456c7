import { debuggerRefused, type InputCommand } from "../../protocol/fallback.ts";
import type { ArmResult, Gesture } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, elementAt, focusedElement } from "../dom/flat-tree.ts";
import { markSimulated } from "../runtime/events.ts";

const BUTTONS = ["left", "middle", "right"];
const FOCUSABLE = "a[href],button,input,select,textarea,summary,[tabindex],[contenteditable]";
const PRESSED_BY_ENTER = "a[href],button,summary,input:is([type=submit],[type=button],[type=reset],[type=image])";
const PRESSED_BY_SPACE = "button,summary,input:is([type=submit],[type=button],[type=checkbox],[type=radio])";
const CARET_MOVES: Record<string, [direction: string, unit: string]> = {
  ArrowLeft: ["left", "character"],
  ArrowRight: ["right", "character"],
  ArrowUp: ["backward", "line"],
  ArrowDown: ["forward", "line"],
  Home: ["backward", "lineboundary"],
  End: ["forward", "lineboundary"],
};

/**
 * Carries out the armed gesture by script, for as long as the browser refuses the debugger that real input needs. The
 * guard checks these events as it does real ones. The page can tell them apart, and they give it no user activation.
 */
export class SimulatedInput {
  readonly #dom: Dom;
  #armed: { gesture: Gesture; stamp: number } | undefined;

  constructor(dom: Dom) {
    this.#dom = dom;
  }

  noteArmed(result: ArmResult): ArmResult {
    if (result.state === "armed") this.#armed = { gesture: result.gesture, stamp: result.pageStamp };
    return result;
  }

  run({ method, params }: InputCommand): void {
    const gesture = this.#armed?.gesture;
    if (method === "Input.insertText") this.#edit("insertText", "insertText", String(params.text));
    else if (method === "Input.dispatchKeyEvent") this.#key(params);
    else if (
      /^mouse(?:Moved|Pressed|Released)$/.test(String(params.type)) &&
      (gesture?.input === "click" || gesture?.input === "move")
    )
      this.#mouse(gesture, params);
    else throw debuggerRefused();
  }

  /** Returns whether the browser would go on to the event's default action. */
  #fire(target: Element, event: Event): boolean {
    // Only the kernel's world sees this stamp, by which the guard knows the event.
    Object.defineProperty(event, "timeStamp", { value: (this.#armed?.stamp ?? 0) - performance.timeOrigin });
    markSimulated(event);
    // The guard must hear of the page's changes while the event lasts, and observers do not run inside a script.
    const flush = (): void => this.#dom.mutations.flush();
    addEventListener(event.type, flush);
    const proceeds = target.dispatchEvent(event);
    removeEventListener(event.type, flush);
    return proceeds;
  }

  #mouse(gesture: Extract<Gesture, { input: "click" | "move" }>, params: InputCommand["params"]): void {
    const { x, y } = gesture.point;
    const button = Math.max(0, BUTTONS.indexOf(String(params.button)));
    // The key that keeps a new tab behind the person's is not one that the page should see.
    const isPlain = gesture.input === "click" && gesture.behind !== undefined;
    const init = {
      ...commonInit(isPlain ? 0 : params.modifiers),
      clientX: x,
      clientY: y,
      button,
      buttons: Number(params.buttons ?? 0),
      detail: Number(params.clickCount ?? 0),
      pointerId: 1,
      pointerType: "mouse",
      isPrimary: true,
    };
    const under = (): Element => elementAt(x, y) ?? document.documentElement;
    const fire = (type: string): boolean =>
      this.#fire(under(), /^(?:mouse|dbl)/.test(type) ? new MouseEvent(type, init) : new PointerEvent(type, init));
    if (params.type === "mouseMoved") {
      for (const type of ["pointerover", "mouseover", "pointermove", "mousemove"]) fire(type);
    } else if (params.type === "mousePressed") {
      const pressed = under();
      if (fire("pointerdown") && fire("mousedown")) moveFocusTo(pressed);
      if (button === 2) fire("contextmenu");
    } else {
      for (const type of ["pointerup", "mouseup", button === 0 ? "click" : "auxclick"]) fire(type);
      if (button === 0 && init.detail === 2) fire("dblclick");
    }
  }

  #key(params: InputCommand["params"]): void {
    const target = focusedElement() ?? document.body;
    const key = String(params.key);
    const keyCode = Number(params.windowsVirtualKeyCode ?? 0);
    const init = { ...commonInit(params.modifiers), key, code: String(params.code ?? ""), keyCode, which: keyCode };
    const fire = (type: string): boolean => this.#fire(target, new KeyboardEvent(type, init));
    if (params.type === "keyUp") {
      if (fire("keyup") && key === " " && target instanceof HTMLElement && target.matches(PRESSED_BY_SPACE))
        target.click();
      return;
    }
    if (!fire("keydown") || (params.text !== undefined && !fire("keypress"))) return;
    const move = CARET_MOVES[key];
    if (target instanceof HTMLSelectElement && key.length === 1) chooseByInitial(target, key);
    else if (key === "Enter") this.#enter(target);
    else if (key === "Tab") tabFrom(target, init.shiftKey ? -1 : 1);
    else if (key === "Backspace") this.#edit("deleteContentBackward", "delete");
    else if (key === "Delete") this.#edit("deleteContentForward", "forwardDelete");
    else if (move) getSelection()?.modify(init.shiftKey ? "extend" : "move", ...move);
    else if (params.text !== undefined) this.#edit("insertText", "insertText", String(params.text));
    else if (key.toLowerCase() === "a" && (init.ctrlKey || init.metaKey)) document.execCommand("selectAll");
  }

  #enter(target: Element): void {
    if (target instanceof HTMLElement && target.matches(PRESSED_BY_ENTER)) target.click();
    else if (target instanceof HTMLInputElement) submitImplicitly(target.form);
    else if (target instanceof HTMLTextAreaElement) this.#edit("insertLineBreak", "insertLineBreak");
    else this.#edit("insertParagraph", "insertParagraph");
  }

  /** The editing command changes the field as typing would, and fires a trusted `input` event. */
  #edit(inputType: string, command: string, data?: string): void {
    const target = focusedElement();
    const announcement = new InputEvent("beforeinput", { ...commonInit(0), inputType, data });
    if (target && this.#fire(target, announcement)) document.execCommand(command, false, data);
  }
}

/** `modifiers` has the bits that CDP uses. */
function commonInit(modifiers: unknown): EventModifierInit {
  const has = (bit: number): boolean => (Number(modifiers ?? 0) & bit) !== 0;
  const keys = { altKey: has(1), ctrlKey: has(2), metaKey: has(4), shiftKey: has(8) };
  return { bubbles: true, cancelable: true, composed: true, view: window, ...keys };
}

function moveFocusTo(pressed: Element): void {
  const focusable = closest(pressed, (each) => each.matches(FOCUSABLE));
  if (focusable instanceof HTMLElement) focusable.focus({ preventScroll: true });
  else blurFocused();
}

export function blurFocused(): void {
  const focused = focusedElement();
  if (focused instanceof HTMLElement) focused.blur();
}

function chooseByInitial(select: HTMLSelectElement, initial: string): void {
  const options = [...select.options];
  const next = select.selectedIndex + 1;
  const chosen = [...options.slice(next), ...options.slice(0, next)].find(
    (option) => !option.matches(":disabled") && option.label.trim().toLowerCase().startsWith(initial.toLowerCase()),
  );
  if (!chosen || chosen.selected) return;
  chosen.selected = true;
  for (const type of ["input", "change"]) select.dispatchEvent(new Event(type, { bubbles: true }));
}

function tabFrom(current: Element, step: 1 | -1): void {
  const stops = [...document.querySelectorAll<HTMLElement>(FOCUSABLE)].filter(
    (each) => each === current || (each.tabIndex >= 0 && !each.matches(":disabled") && each.checkVisibility()),
  );
  stops[stops.indexOf(current as HTMLElement) + step]?.focus();
}

/** Enter in a field presses the form's first submit button, or submits a form that has only this field. */
function submitImplicitly(form: HTMLFormElement | null): void {
  const controls = [...(form?.elements ?? [])];
  const submitter = controls.find((each) => /^(?:submit|image)$/.test(Reflect.get(each, "type")));
  const fields = controls.filter((each) => each.matches("input:not([type=hidden],[type=checkbox],[type=radio])"));
  if (submitter instanceof HTMLElement) submitter.click();
  else if (fields.length === 1) form?.requestSubmit();
}
