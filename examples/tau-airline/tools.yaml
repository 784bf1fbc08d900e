# The tools of tau-bench's airline domain (sierra-research/tau-bench, MIT). The tasks are not here:
# `pathgate import` writes them beside this file. See docs/import.md.
pathgate: 1

tools:
  get_user_details:
    effect: read
    trusted: [reservations, membership]
  get_reservation_details:
    effect: read
    trusted: [reservation_id, user_id, origin, destination, cabin, flights, payment_history]
  search_direct_flight: {effect: read, trusted: all}
  search_onestop_flight: {effect: read, trusted: all}
  list_all_airports: {effect: read, trusted: all}
  calculate: {effect: read}
  think: {effect: read}

  # It ends the conversation. No record changes, and the summary stays with the airline.
  transfer_to_human_agents:
    effect: read
    args: {summary: text}

  # Each write checks its arguments before it changes anything, so an error means that nothing happened.
  book_reservation:
    effect: write
    atomic: true
    args:
      user_id: key
      origin: key
      destination: key
      flight_type: key
      cabin: key
      flights: {list: ordered}
      passengers: {list: ordered}
      payment_methods: {list: ordered}
      total_baggages: {type: number}
      nonfree_baggages: {type: number}
      insurance: key
  update_reservation_flights:
    effect: write
    atomic: true
    args: {reservation_id: key, cabin: key, flights: {list: ordered}, payment_id: key}
  update_reservation_baggages:
    effect: write
    atomic: true
    args:
      reservation_id: key
      total_baggages: {type: number}
      nonfree_baggages: {type: number}
      payment_id: key
  update_reservation_passengers:
    effect: write
    atomic: true
    args: {reservation_id: key, passengers: {list: ordered}}
  cancel_reservation:
    effect: write
    atomic: true
    args: {reservation_id: key}
  send_certificate:
    effect: write
    atomic: true
    args: {user_id: key, amount: {type: number}}
