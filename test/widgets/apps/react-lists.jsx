import { closestCenter, DndContext } from "@dnd-kit/core";
import { arrayMove, SortableContext, useSortable } from "@dnd-kit/sortable";
import { DragDropContext, Draggable, Droppable } from "@hello-pangea/dnd";
import { useState } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { add, offerSave } from "./page.js";

/** Two lists that slide their items aside during a drag, and reorder them only after the drop. */

const state = {};
const CARD = { padding: 12, margin: 4, border: "1px solid", background: "white" };

function Tile({ id }) {
  const { attributes, listeners, setNodeRef, transform, transition } = useSortable({ id });
  const shift = transform ? `translate(${transform.x}px, ${transform.y}px)` : undefined;
  return (
    <div ref={setNodeRef} style={{ ...CARD, width: 60, transform: shift, transition }} {...attributes} {...listeners}>
      {id}
    </div>
  );
}

function Grid() {
  const [tiles, setTiles] = useState(["Red", "Green", "Blue", "Cyan", "Pink", "Grey"]);
  state.grid = tiles;
  const reorder = ({ active, over }) =>
    over && setTiles(arrayMove(tiles, tiles.indexOf(active.id), tiles.indexOf(over.id)));
  return (
    <DndContext collisionDetection={closestCenter} onDragEnd={reorder}>
      <div style={{ display: "flex", flexWrap: "wrap", width: 300 }}>
        <SortableContext items={tiles}>
          {tiles.map((id) => (
            <Tile key={id} id={id} />
          ))}
        </SortableContext>
      </div>
    </DndContext>
  );
}

function Column({ id, cards }) {
  return (
    <Droppable droppableId={id}>
      {(column) => (
        <div ref={column.innerRef} {...column.droppableProps} style={{ width: 220, minHeight: 320 }}>
          {cards.map((name, index) => (
            <Draggable key={name} draggableId={name} index={index}>
              {({ innerRef, draggableProps, dragHandleProps }) => (
                <div
                  ref={innerRef}
                  {...draggableProps}
                  {...dragHandleProps}
                  style={{ ...CARD, ...draggableProps.style }}
                >
                  {name}
                </div>
              )}
            </Draggable>
          ))}
          {column.placeholder}
        </div>
      )}
    </Droppable>
  );
}

function Board() {
  const [columns, setColumns] = useState({ open: ["Plan", "Draw", "Order"], done: ["Build", "Paint", "Ship"] });
  state.board = Object.values(columns).flat();
  const move = ({ source, destination }) => {
    if (!destination) return;
    const next = structuredClone(columns);
    next[destination.droppableId].splice(destination.index, 0, ...next[source.droppableId].splice(source.index, 1));
    setColumns(next);
  };
  return (
    <DragDropContext onDragEnd={move}>
      <div style={{ display: "flex", gap: 20 }}>
        {Object.entries(columns).map(([id, cards]) => (
          <Column key={id} id={id} cards={cards} />
        ))}
      </div>
    </DragDropContext>
  );
}

for (const List of [Grid, Board]) flushSync(() => createRoot(add("<div></div>")).render(<List />));
offerSave(() => state);
