/** The promise's value, or `fallback` if it fails or takes longer than `limitMs`. */
export function within<T, Fallback>(limitMs: number, promise: Promise<T>, fallback: Fallback): Promise<T | Fallback> {
  return new Promise((resolve) => {
    const limit = setTimeout(resolve, limitMs, fallback);
    promise.then(resolve, () => resolve(fallback)).finally(() => clearTimeout(limit));
  });
}
