// Limits on a model's output.

/** The default. Reasoning counts against the limit, and takes many times what the answer does. */
export const ROOMY_OUTPUT_TOKENS = 32_768;
/** Nearly every model allows this much. */
export const COMMON_OUTPUT_TOKENS = 4096;
/** A server that refuses even this has no room for the task. */
export const LEAST_LOWERED_TOKENS = 512;
/** The least that every server takes as a limit. */
export const MIN_OUTPUT_TOKENS = 16;
