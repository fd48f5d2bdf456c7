import { divIcon, GridLayer, map as leafletMap, marker } from "leaflet";
import "leaflet/dist/leaflet.css";
import { add, offerSave } from "./page.js";

const PLACES = { Harbour: [51.5, -0.09], Museum: [51.51, -0.12], Station: [51.49, -0.06] };

/** Tiles that are drawn here, so that the map asks no server for them. */
const PlainTiles = GridLayer.extend({
  createTile({ x, y }) {
    const tile = document.createElement("div");
    tile.style.background = (x + y) % 2 ? "#dde8d5" : "#cfe0ea";
    return tile;
  },
});

const map = leafletMap(add(`<div style="width: 700px; height: 400px"></div>`)).setView(PLACES.Harbour, 13);
map.addLayer(new PlainTiles());
const opened = [];
for (const [title, position] of Object.entries(PLACES)) {
  marker(position, { title, icon: divIcon({ iconSize: [20, 20] }) })
    .bindPopup(`${title} is open from 9 to 5.`)
    .on("popupopen", () => opened.push(title))
    .addTo(map);
}
offerSave(() => ({ center: map.getCenter(), zoom: map.getZoom(), opened }));
