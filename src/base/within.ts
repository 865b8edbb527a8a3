/** The promise's value, or `fallback` if it fails or takes longer than `limitMs`. */
export function within<T, Fallback>(limitMs: number, promise: Promise<T>, fallback: Fallback): Promise<T | Fallback> {
  return new Promise((resolve) => {
    const limit = setTimeout(resolve, limitMs, fallback);
    promise.then(resolve, () => resolve(fallback)).finally(() => clearTimeout(limit));
  });
}

/**
 * Aborts with `stop`, or after `limitMs`. Inside `AbortSignal.any`, an `AbortSignal.timeout` can be garbage-collected.
 */
export function limited(stop: AbortSignal, limitMs: number): AbortSignal {
  const late = new AbortController();
  setTimeout(() => late.abort(new DOMException("No answer in time", "TimeoutError")), limitMs).unref();
  return AbortSignal.any([stop, late.signal]);
}
