// A peer that runs the agent-network protocol's own scripts. It signs nothing, and acts on every copy that it gets.

import { BILL, plainPeer } from "../support/post.js";

export function plainParty(network) {
  const { letter, ...peer } = plainPeer();
  const send = (to, type, taskId, payload) => {
    const { subject, body } = letter(to, type, taskId, payload);
    network.mail(peer.address, to.address, { subject, text: JSON.stringify({ ...body, timestamp: network.nowMs }) });
  };
  const party = {
    ...peer,
    /** By task id: what it has said that it pays. */
    approved: new Map(),
    /** The ids of the tasks that it has asked for. */
    asked: [],
    ask(to) {
      party.asked.push(network.chance.uuid());
      send(to, "task_request", party.asked.at(-1), { title: "Work", budgetLimit: 1 });
    },
    deliver({ text, address }) {
      const { messageType, taskId, payload } = JSON.parse(text);
      const from = network.parties.find((each) => each.address === address);
      if (messageType === "task_request") {
        const isApart = network.chance.odds(0.5);
        send(from, "task_result", taskId, {
          status: "completed",
          result: `At ${network.nowMs}.`,
          ...(!isApart && { bill: BILL }),
        });
        if (isApart) send(from, "bill", taskId, BILL);
      } else if (payload.bill) {
        party.approved.set(taskId, payload.bill.totalAmount);
        send(from, "bill_approved", taskId, { approvedAmount: payload.bill.totalAmount });
      }
    },
  };
  network.parties.push(party);
  return party;
}
