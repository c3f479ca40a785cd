machine: pipeline
doc: A batch of items that passes through four stages. Every batch ends.

vars:
  fetching: 0..70
  parsing: 0..70
  indexing: 0..70
  storing: 0..70

events:
  submit:
  begin:
  fetched: {fair: true}
  parsed: {fair: true}
  indexed: {fair: true}
  stored: {fair: true}
  finish: {fair: true}

initial: collecting
states:
  collecting:
    on:
      submit: {if: fetching < 70, do: fetching = fetching + 1}
      begin: processing
  processing:
    on:
      fetched: {if: fetching > 0, do: fetching = fetching - 1; parsing = parsing + 1}
      parsed: {if: parsing > 0, do: parsing = parsing - 1; indexing = indexing + 1}
      indexed: {if: indexing > 0, do: indexing = indexing - 1; storing = storing + 1}
      stored: {if: storing > 0, do: storing = storing - 1}
      finish: {if: fetching + parsing + indexing + storing == 0, to: collecting}

properties:
  every batch ends: enter processing leads to enter collecting
