/** What shipping costs for an order of that many cents. Orders from $50 ship free. */
export function shipping(cents = 0) {
  return cents > 5000 ? 0 : 495;
}
