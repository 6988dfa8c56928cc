// The client of the streaming API.

// Yield the events for `query`: {note}, {result} or {error}. Aborting `signal` cancels the job.
export async function* streamEvents({ command, offset, ...fields }, signal) {
  const response = await fetch(`api/${command}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", Accept: "application/x-ndjson" },
    body: JSON.stringify({ ...fields, default_offset: offset }),
    signal,
  });
  if (!response.ok) {
    yield await response.json();
    return;
  }
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let partialLine = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = partialLine + lines[0];
    partialLine = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}
