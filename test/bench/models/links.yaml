machine: links
doc: Eight connections in parallel regions. One event reaches them all, and each guard tests another region.

events:
  outage:
  advance1:
  drop1:
  advance2:
  drop2:
  advance3:
  drop3:
  advance4:
  drop4:
  advance5:
  drop5:
  advance6:
  drop6:
  advance7:
  drop7:
  advance8:
  drop8:

initial: network
states:
  network:
    parallel: true
    states:
      link1:
        initial: closed1
        states:
          closed1: {on: {advance1: resolving1}}
          resolving1: {on: {advance1: dialing1, drop1: closed1}}
          dialing1: {on: {advance1: {if: not greeting2, to: greeting1}, drop1: closed1}}
          connected1:
            initial: greeting1
            on: {drop1: draining1, outage: closed1}
            states:
              greeting1: {on: {advance1: ready1}}
              ready1:
          draining1: {on: {advance1: closed1}}
      link2:
        initial: closed2
        states:
          closed2: {on: {advance2: resolving2}}
          resolving2: {on: {advance2: dialing2, drop2: closed2}}
          dialing2: {on: {advance2: {if: not greeting3, to: greeting2}, drop2: closed2}}
          connected2:
            initial: greeting2
            on: {drop2: draining2, outage: closed2}
            states:
              greeting2: {on: {advance2: ready2}}
              ready2:
          draining2: {on: {advance2: closed2}}
      link3:
        initial: closed3
        states:
          closed3: {on: {advance3: resolving3}}
          resolving3: {on: {advance3: dialing3, drop3: closed3}}
          dialing3: {on: {advance3: {if: not greeting4, to: greeting3}, drop3: closed3}}
          connected3:
            initial: greeting3
            on: {drop3: draining3, outage: closed3}
            states:
              greeting3: {on: {advance3: ready3}}
              ready3:
          draining3: {on: {advance3: closed3}}
      link4:
        initial: closed4
        states:
          closed4: {on: {advance4: resolving4}}
          resolving4: {on: {advance4: dialing4, drop4: closed4}}
          dialing4: {on: {advance4: {if: not greeting5, to: greeting4}, drop4: closed4}}
          connected4:
            initial: greeting4
            on: {drop4: draining4, outage: closed4}
            states:
              greeting4: {on: {advance4: ready4}}
              ready4:
          draining4: {on: {advance4: closed4}}
      link5:
        initial: closed5
        states:
          closed5: {on: {advance5: resolving5}}
          resolving5: {on: {advance5: dialing5, drop5: closed5}}
          dialing5: {on: {advance5: {if: not greeting6, to: greeting5}, drop5: closed5}}
          connected5:
            initial: greeting5
            on: {drop5: draining5, outage: closed5}
            states:
              greeting5: {on: {advance5: ready5}}
              ready5:
          draining5: {on: {advance5: closed5}}
      link6:
        initial: closed6
        states:
          closed6: {on: {advance6: resolving6}}
          resolving6: {on: {advance6: dialing6, drop6: closed6}}
          dialing6: {on: {advance6: {if: not greeting7, to: greeting6}, drop6: closed6}}
          connected6:
            initial: greeting6
            on: {drop6: draining6, outage: closed6}
            states:
              greeting6: {on: {advance6: ready6}}
              ready6:
          draining6: {on: {advance6: closed6}}
      link7:
        initial: closed7
        states:
          closed7: {on: {advance7: resolving7}}
          resolving7: {on: {advance7: dialing7, drop7: closed7}}
          dialing7: {on: {advance7: {if: not greeting8, to: greeting7}, drop7: closed7}}
          connected7:
            initial: greeting7
            on: {drop7: draining7, outage: closed7}
            states:
              greeting7: {on: {advance7: ready7}}
              ready7:
          draining7: {on: {advance7: closed7}}
      link8:
        initial: closed8
        states:
          closed8: {on: {advance8: resolving8}}
          resolving8: {on: {advance8: dialing8, drop8: closed8}}
          dialing8: {on: {advance8: {if: not greeting1, to: greeting8}, drop8: closed8}}
          connected8:
            initial: greeting8
            on: {drop8: draining8, outage: closed8}
            states:
              greeting8: {on: {advance8: ready8}}
              ready8:
          draining8: {on: {advance8: closed8}}

properties:
  one link is not greeting: always not (greeting1 and greeting2 and greeting3 and greeting4 and greeting5 and greeting6 and greeting7 and greeting8)
