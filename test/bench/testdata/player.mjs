// The chart of player/player.yaml in XState. The arguments are the events of a round.
// For each line of input, it runs that many rounds and prints how many renders they made.
import { createInterface } from "node:readline";
import { createActor, createMachine } from "xstate";

let renderCount = 0;
const render = () => renderCount++;

const actor = createActor(createMachine({
  id: "player",
  initial: "playback",
  states: {
    playback: {
      type: "parallel",
      on: { "open-menu": "menu.last-page" },
      states: {
        video: {
          initial: "paused",
          states: {
            paused: { on: { play: "playing" } },
            playing: { entry: render, on: { pause: "paused" } },
          },
        },
        audio: {
          initial: "audible",
          states: {
            audible: { on: { "toggle-mute": "muted" } },
            muted: { on: { "toggle-mute": "audible" } },
          },
        },
      },
    },
    menu: {
      initial: "picture",
      on: { "close-menu": "playback" },
      states: {
        "last-page": { type: "history" },
        picture: { on: { "next-page": "sound" } },
        sound: { entry: render, on: { "next-page": "picture" } },
      },
    },
  },
})).start();

const events = process.argv.slice(1).map((type) => ({ type }));
for await (const line of createInterface({ input: process.stdin })) {
  renderCount = 0;
  for (let remaining = Number(line); remaining > 0; remaining--) {
    for (const event of events) actor.send(event);
  }
  console.log(renderCount);
}
