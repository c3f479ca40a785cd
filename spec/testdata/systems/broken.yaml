machine: broken
initial: idel
states: {idle: }
