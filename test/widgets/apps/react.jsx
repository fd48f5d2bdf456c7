import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { add, offerSave } from "./page.js";

let state;

function App() {
  const [name, setName] = useState("Prefilled");
  const [code, setCode] = useState("");
  const [digits, setDigits] = useState("7");
  const [day, setDay] = useState("");
  const [size, setSize] = useState("s");
  const [agreed, setAgreed] = useState(false);
  const [open, setOpen] = useState(false);
  const [picked, setPicked] = useState("");
  useEffect(() => {
    const close = () => setOpen(false);
    if (open) document.addEventListener("pointerdown", close);
    return () => document.removeEventListener("pointerdown", close);
  }, [open]);
  state = { name, code, digits, day, size, agreed, picked };
  return (
    <div>
      <input aria-label="Name" value={name} onChange={({ target }) => setName(target.value)} />
      <input aria-label="Shout" value={code} onChange={({ target }) => setCode(target.value.toUpperCase())} />
      <input
        aria-label="Digits"
        value={digits}
        onChange={({ target }) => /^\d*$/.test(target.value) && setDigits(target.value)}
      />
      <input aria-label="Day" type="date" value={day} onChange={({ target }) => setDay(target.value)} />
      <select aria-label="Size" value={size} onChange={({ target }) => setSize(target.value)}>
        <option value="s">Small</option>
        <option value="m">Medium</option>
        <option value="l">Large</option>
      </select>
      <input aria-label="Agree" type="checkbox" checked={agreed} onChange={({ target }) => setAgreed(target.checked)} />
      <button type="button" onClick={() => setOpen(!open)}>
        Menu
      </button>
      {open && (
        <button type="button" onPointerDown={() => setPicked("rename")}>
          Rename
        </button>
      )}
    </div>
  );
}

createRoot(add("<div></div>")).render(<App />);
offerSave(() => state);
