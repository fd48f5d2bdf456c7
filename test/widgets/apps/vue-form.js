/** The menu's wrapper gains its listener while the click that opens it is still bubbling. */
export const form = {
  data: () => ({ name: "Prefilled", size: "s", agreed: false, open: false, picked: "" }),
  template: `<div>
    <input aria-label="Name" v-model="name">
    <select aria-label="Size" v-model="size"><option value="s">Small</option><option value="l">Large</option></select>
    <label><input type="checkbox" v-model="agreed"> Agree</label>
    <div v-on="open ? { click: () => { open = false } } : {}">
      <button @click="open = true">Menu</button>
      <button v-if="open" @click="picked = 'rename'">Rename</button>
    </div>
  </div>`,
};
