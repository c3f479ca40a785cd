machine: player
doc: A media player with two regions and a history state. One round is seven events.

events:
  play:
  pause:
  toggle-mute:
  open-menu:
  next-page:
  close-menu:

actions:
  render:

initial: playback
states:
  playback:
    parallel: true
    on:
      open-menu: last-page
    states:
      video:
        initial: paused
        states:
          paused: {on: {play: playing}}
          playing: {entry: render, on: {pause: paused}}
      audio:
        initial: audible
        states:
          audible: {on: {toggle-mute: muted}}
          muted: {on: {toggle-mute: audible}}
  menu:
    initial: picture
    on:
      close-menu: playback
    states:
      last-page: {history: shallow}
      picture: {on: {next-page: sound}}
      sound: {entry: render, on: {next-page: picture}}
