import type { ReactNode } from "react";
import type { TaskView } from "../../src/view/shapes/index.js";
import { Content } from "../parts/content.js";

export function Result({ task: { result, output, outputFormat } }: { task: TaskView }): ReactNode {
  return (
    result && (
      <>
        <Content text={result.content} format={outputFormat === "json" ? "json" : result.format} />
        {output !== null && outputFormat !== "json" && result.format !== "json" && (
          <Content text={JSON.stringify(output)} format="json" />
        )}
        {result.notes && <p className="note verbatim">{result.notes}</p>}
      </>
    )
  );
}
