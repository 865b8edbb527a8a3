// A run's steps as a graph. It flows to the right, or down on a phone.

import {
  Controls,
  type Edge,
  Handle,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
  useReactFlow,
  useViewportStore,
} from "@xyflow/react";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import "@xyflow/react/dist/style.css";
import type { StepView } from "../../src/view/shapes/index.js";
import { say } from "../lib/words.js";
import { Badge, stateOf, toneOf } from "../parts/basics.js";
import { doneOf, exceptionsOf, ListBar, StepName } from "./progress.js";
import { isDone } from "./steps.js";

const [WIDTH, HEIGHT, MARGIN] = [200, 64, 16];
const [CONTROLS_HEIGHT, MOST_HEIGHT] = [58, 520];
/** Beyond this, fitting it all in would leave nothing legible. */
const LEAST_ZOOM = 0.7;

type StepNode = Node<{ step: StepView; isDownward: boolean }, "step">;

/** Each step stands one layer past the last that it needs. */
function layersOf(steps: StepView[]): StepView[][] {
  const layers: StepView[][] = [];
  const placed = new Set<string>();
  for (let left = steps; left.length > 0; left = left.filter(({ stepId }) => !placed.has(stepId))) {
    const layer = left.filter(({ needs }) => needs.every((id) => placed.has(id)));
    for (const { stepId } of layer) placed.add(stepId);
    layers.push(layer);
  }
  return layers;
}

function captionOf({ byHand, list, question, agentName }: StepView): string | null {
  if (byHand) return say("byHand");
  if (list) return exceptionsOf(list)[0] ?? say("aList");
  return question ? (question.answer ?? say(question.to === "owner" ? "ownerName" : "customer")) : agentName;
}

function StepBox({ data: { step, isDownward } }: NodeProps<StepNode>): ReactNode {
  const list = !step.byHand && step.list;
  return (
    <div className={`step ${toneOf(stateOf(step))}`}>
      <Handle type="target" position={isDownward ? Position.Top : Position.Left} isConnectable={false} />
      <div className="row spread">
        <StepName step={step} />
        {list && <small className="tally">{doneOf(list)}</small>}
      </div>
      {list && list.count !== null && <ListBar list={list} />}
      <div className="row spread">
        <small>{captionOf(step)}</small>
        <Badge value={stateOf(step)} />
      </div>
      <Handle type="source" position={isDownward ? Position.Bottom : Position.Right} isConnectable={false} />
    </div>
  );
}

const SETTINGS = {
  nodeTypes: { step: StepBox },
  nodesDraggable: false,
  nodesConnectable: false,
  nodesFocusable: false,
  edgesFocusable: false,
  minZoom: 0.05,
  zoomOnScroll: false,
  preventScrolling: false,
};

const STILL = { panOnDrag: false, zoomOnPinch: false, zoomOnDoubleClick: false };

function drawn(
  steps: StepView[],
  isDownward: boolean,
): { nodes: StepNode[]; edges: Edge[]; width: number; height: number } {
  const layers = layersOf(steps);
  const depthOf = new Map(layers.flatMap((layer, depth) => layer.map(({ stepId }) => [stepId, depth])));
  const nodes = layers.flatMap((layer, depth) => {
    // A layer that an edge leaps over steps aside, or the edge would be hidden behind it.
    const isLeapt = steps.some(
      ({ stepId, needs }) => (depthOf.get(stepId) ?? 0) > depth && needs.some((id) => (depthOf.get(id) ?? 0) < depth),
    );
    return layer.map((step, index): StepNode => {
      const across = index - (layer.length - 1) / 2 + (isLeapt && layer.length % 2 === 1 ? 0.6 : 0);
      const position = isDownward
        ? { x: across * (WIDTH + 20), y: depth * (HEIGHT + 44) }
        : { x: depth * (WIDTH + 80), y: across * (HEIGHT + 24) };
      const measured = { width: WIDTH, height: HEIGHT };
      return { id: step.stepId, type: "step", position, ...measured, measured, data: { step, isDownward } };
    });
  });
  const edges = steps.flatMap(({ stepId, needs, status }) =>
    needs.map((id) => ({
      id: `${id} ${stepId}`,
      source: id,
      target: stepId,
      animated: status === "running",
      ariaLabel: `${id} → ${stepId}`,
    })),
  );
  const span = (axis: "x" | "y"): number => {
    const positions = nodes.map(({ position }) => position[axis]);
    return Math.max(...positions) - Math.min(...positions) + 2 * MARGIN;
  };
  return { nodes, edges, width: span("x") + WIDTH, height: span("y") + HEIGHT };
}

/** A graph that is too large to be seen whole keeps its first open step in view, until its reader moves it. */
function Camera({ nodes, isMovedByHand }: { nodes: StepNode[]; isMovedByHand: boolean }): null {
  const { setCenter } = useReactFlow();
  const [width, height] = [useViewportStore((view) => view.width), useViewportStore((view) => view.height)];
  const open = nodes.find(({ data }) => !isDone(data.step) && data.step.status !== "pending") ?? nodes.at(-1);
  const extent = (axis: "x" | "y", size: number): [from: number, to: number] => {
    const positions = nodes.map(({ position }) => position[axis]);
    return [Math.min(...positions) - MARGIN, Math.max(...positions) + size + MARGIN];
  };
  const [across, down] = [extent("x", WIDTH), extent("y", HEIGHT)];
  const zoom = Math.max(Math.min(1, width / (across[1] - across[0]), height / (down[1] - down[0])), LEAST_ZOOM);
  const centre = ([from, to]: [number, number], room: number, wanted: number): number =>
    to - from <= room / zoom + 1
      ? (from + to) / 2
      : Math.min(Math.max(wanted, from + room / zoom / 2), to - room / zoom / 2);
  const [x, y] = [
    centre(across, width, (open?.position.x ?? 0) + WIDTH / 2),
    centre(down, height, (open?.position.y ?? 0) + HEIGHT / 2),
  ];
  useEffect(() => {
    if (!isMovedByHand && width > 0) void setCenter(x, y, { zoom });
  }, [setCenter, isMovedByHand, width, x, y, zoom]);
  return null;
}

export default function Graph({ steps }: { steps: StepView[] }): ReactNode {
  const isDownward = matchMedia("(max-width: 760px)").matches;
  const { nodes, edges, width, height } = useMemo(() => drawn(steps, isDownward), [steps, isDownward]);
  const [isMovedByHand, setMovedByHand] = useState(false);
  const moved = (): void => setMovedByHand(true);
  const labels = {
    "controls.ariaLabel": say("zoom"),
    "controls.fitView.ariaLabel": say("zoomToFit"),
    "controls.zoomIn.ariaLabel": say("zoomIn"),
    "controls.zoomOut.ariaLabel": say("zoomOut"),
  };
  // A finger on a graph that moves could not scroll the page, so there it is drawn whole, and the browser scrolls it.
  if (isDownward || matchMedia("(pointer: coarse)").matches) {
    const scale = width * LEAST_ZOOM > innerWidth ? LEAST_ZOOM : 1;
    return (
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard must be able to do
      <div className="scrolls" tabIndex={0}>
        <div className="graph still" style={{ minWidth: width * LEAST_ZOOM, height: height * scale }}>
          <ReactFlow nodes={nodes} edges={edges} {...SETTINGS} {...STILL}>
            <Camera nodes={nodes} isMovedByHand={false} />
          </ReactFlow>
        </div>
      </div>
    );
  }
  return (
    <div className="graph" style={{ height: Math.min(height + CONTROLS_HEIGHT, MOST_HEIGHT) }}>
      <ReactFlow
        nodes={nodes}
        edges={edges}
        ariaLabelConfig={labels}
        onMoveStart={(event) => event && moved()}
        {...SETTINGS}
      >
        <Controls
          showInteractive={false}
          position="bottom-left"
          orientation="horizontal"
          onZoomIn={moved}
          onZoomOut={moved}
          onFitView={moved}
        />
        <Camera nodes={nodes} isMovedByHand={isMovedByHand} />
      </ReactFlow>
    </div>
  );
}
