// A sparse matrix of each run's shares of functions, call paths, calls or source lines.

/**
 * Restores numbers of `width` bytes that were stored as all first bytes, all second bytes and so on.
 * @type {(planes: Uint8Array, width: number) => ArrayBuffer}
 */
function interleaved(planes, width) {
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0, from = 0; plane < width; plane++) {
    for (let to = plane; to < bytes.length; to += width) bytes[to] = planes[from++];
  }
  return bytes.buffer;
}

/**
 * @param {MatrixHead} head
 * @param {Uint8Array} bytes As `page/matrix.rs` packs them.
 */
export function decodeMatrix(head, bytes) {
  /** The cells of run i are those from starts[i] up to starts[i + 1]. */
  const starts = [0];
  head.lengths.forEach((length, run) => starts.push(starts[run] + Math.max(0, length)));
  const columnBytes = 4 * starts[head.lengths.length];
  const columns = new Uint32Array(interleaved(bytes.subarray(0, columnBytes), 4));
  for (let run = 0; run < head.lengths.length; run++) {
    for (let cell = starts[run] + 1; cell < starts[run + 1]; cell++)
      columns[cell] += columns[cell - 1];
  }
  const buffer = interleaved(bytes.subarray(columnBytes), head.value_bytes);
  const shares = head.value_bytes === 8 ? new Float64Array(buffer) : new Float32Array(buffer);
  return { head, starts, columns, shares, relativeError: head.value_bytes === 8 ? 1e-12 : 1e-7 };
}

/** @type {(matrix: Matrix, run: Run) => boolean} */
export const hasRun = (matrix, run) => matrix.head.lengths[run.index] >= 0;

/** @type {(matrix: Matrix, run: Run, column: number) => number} */
export function shareAt({ starts, columns, shares }, run, column) {
  let low = starts[run.index];
  // The columns rise, so a hot function's cell is among the first.
  let high = Math.min(starts[run.index + 1], low + column + 1);
  while (low < high) {
    const middle = (low + high) >> 1;
    if (columns[middle] === column) return shares[middle];
    if (columns[middle] < column) low = middle + 1;
    else high = middle;
  }
  return 0;
}

/** @param {Matrix} matrix */
export const zeroRow = (matrix) => new Float64Array(matrix.head.columns);

/**
 * Adds `scale` times the run's shares to `sums`.
 * @type {(sums: Float64Array, matrix: Matrix, run: Run, scale: number) => void}
 */
export function addRun(sums, { starts, columns, shares }, run, scale) {
  const end = starts[run.index + 1];
  for (let cell = starts[run.index]; cell < end; cell++)
    sums[columns[cell]] += scale * shares[cell];
}
