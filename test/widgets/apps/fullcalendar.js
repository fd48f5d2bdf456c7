import { Calendar } from "fullcalendar";
import { add, offerSave } from "./page.js";

const calendar = new Calendar(add("<div></div>"), {
  initialView: "timeGridWeek",
  initialDate: "2026-03-09",
  timeZone: "UTC",
  slotMinTime: "08:00",
  slotMaxTime: "18:00",
  allDaySlot: false,
  height: "auto",
  selectable: true,
  editable: true,
  events: [{ title: "Review", start: "2026-03-10T10:00:00Z", end: "2026-03-10T11:00:00Z" }],
  select: ({ start, end }) => calendar.addEvent({ title: "New event", start, end }),
});
calendar.render();
offerSave(() => calendar.getEvents().map(({ title, startStr, endStr }) => ({ title, start: startStr, end: endStr })));
