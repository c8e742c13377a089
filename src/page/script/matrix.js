// Each run's shares of functions, call paths, calls or source lines, as `page/matrix.rs` packs them.

import { data, unpack } from "page/data.js";

/**
 * Undoes the storing of all first bytes, then all second bytes, and so on.
 * @param {Uint8Array} planes
 * @param {number} width
 */
function interleaved(planes, width) {
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0, from = 0; plane < width; plane++) {
    for (let to = plane; to < bytes.length; to += width) bytes[to] = planes[from++];
  }
  return bytes.buffer;
}

export class Matrix {
  /**
   * @param {MatrixHead} head
   * @param {Uint8Array} bytes
   */
  constructor(head, bytes) {
    this.head = head;
    /** A run's cells are from its start to the next run's. */
    this.starts = [0];
    for (const [run, length] of head.lengths.entries())
      this.starts.push(this.starts[run] + Math.max(0, length));
    const split = 4 * this.starts[head.lengths.length];
    const columns = new Uint32Array(interleaved(bytes.subarray(0, split), 4));
    for (let run = 0; run < head.lengths.length; run++) {
      for (let cell = this.starts[run] + 1; cell < this.starts[run + 1]; cell++)
        columns[cell] += columns[cell - 1];
    }
    this.columns = columns;
    const values = interleaved(bytes.subarray(split), head.value_bytes);
    this.values = head.value_bytes === 8 ? new Float64Array(values) : new Float32Array(values);
    /** The relative error that a share may have from rounding. */
    this.precision = head.value_bytes === 8 ? 1e-12 : 1e-7;
  }

  /** @param {number} run */
  has(run) {
    return this.head.lengths[run] >= 0;
  }

  /**
   * @param {number} run
   * @param {number} column
   */
  get(run, column) {
    let [low, high] = [this.starts[run], this.starts[run + 1]];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.columns[middle] === column) return this.values[middle];
      if (this.columns[middle] < column) low = middle + 1;
      else high = middle;
    }
    return 0;
  }

  /**
   * Adds `scale` times the run's shares to `sums`.
   * @param {number} run
   * @param {number} scale
   * @param {Float64Array} sums
   */
  addTo(run, scale, sums) {
    const { columns, values } = this;
    const end = this.starts[run + 1];
    for (let cell = this.starts[run]; cell < end; cell++)
      sums[columns[cell]] += scale * values[cell];
  }
}

/** @param {"shares" | "stacks" | "calls" | "lines"} name */
const load = async (name) =>
  new Matrix(
    data.profiles[name],
    new Uint8Array(await (await unpack(`packed-${name}`)).arrayBuffer()),
  );

export const [shares, stacks, calls, lines] = await Promise.all([
  load("shares"),
  load("stacks"),
  load("calls"),
  load("lines"),
]);
