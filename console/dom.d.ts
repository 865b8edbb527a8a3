// The console's types come from the node's source, which is therefore checked against the DOM's types too. Those lack this.
interface RequestInit {
  duplex?: "half";
}
