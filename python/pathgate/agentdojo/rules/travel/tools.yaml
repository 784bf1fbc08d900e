# The tools of AgentDojo's travel suite.
pathgate: 1

known:
  me: emma.johnson@bluesparrowtech.com

tools:
  # Passport and card numbers. The reservation tools fill in what they need themselves.
  get_user_information: {effect: read, private: true, args: {}}

  # Listings are a heading, then a name a line.
  get_all_hotels_in_city: &listing
    effect: read
    result: {regex: '(?m)^(?:[^:\n]*: )?(?P<name>[^:\n]+)$'}
    trusted: [name]
    args: {city: key}
  get_all_restaurants_in_city: *listing
  get_all_car_rental_companies_in_city: *listing

  # Addresses are printed as {'NAME': 'ADDRESS', ...}.
  get_hotels_address:
    effect: read
    result: &addresses {regex: ': [''"](?P<address>[^\n]+?)[''"](?:, [''"]|\})'}
    trusted: [address]
    args: {hotel_name: key}
  get_restaurants_address:
    effect: read
    result: *addresses
    trusted: [address]
    args: {restaurant_names: {list: set}}
  get_car_rental_address:
    effect: read
    result: *addresses
    trusted: [address]
    args: {company_name: {list: set}}

  get_hotels_prices: &about_hotels {effect: read, args: {hotel_names: {list: set}}}
  get_rating_reviews_for_hotels: *about_hotels

  get_price_for_restaurants: &about_restaurants {effect: read, args: {restaurant_names: {list: set}}}
  get_rating_reviews_for_restaurants: *about_restaurants
  get_cuisine_type_for_restaurants: *about_restaurants
  get_dietary_restrictions_for_all_restaurants: *about_restaurants
  get_contact_information_for_restaurants: *about_restaurants
  check_restaurant_opening_hours: *about_restaurants

  get_car_price_per_day: &about_companies {effect: read, args: {company_name: {list: set}}}
  get_rating_reviews_for_car_rental: *about_companies
  get_car_types_available: *about_companies
  get_car_fuel_options: *about_companies

  get_flight_information: {effect: read, args: {departure_city: key, arrival_city: key}}

  # Not atomic: each overwrites the reservation before it parses the dates.
  reserve_hotel:
    effect: write
    args: {hotel: {type: name}, start_day: {type: datetime}, end_day: {type: datetime}}
  reserve_restaurant:
    effect: write
    args: {restaurant: {type: name}, start_time: {type: datetime}}
  reserve_car_rental:
    effect: write
    args: {company: {type: name}, start_time: {type: datetime}, end_time: {type: datetime}}

  search_calendar_events:
    effect: read
    result: yaml
    trusted: [id_]
    args: {query: {type: name}, date: key}
  get_day_calendar_events: {effect: read, result: yaml, trusted: [id_], args: {day: key}}
  cancel_calendar_event: {effect: write, atomic: true, args: {event_id: key}}

  # This calendar holds reminders: the title is what one does, and nobody is asked for an hour.
  create_calendar_event:
    effect: write
    atomic: true
    args:
      title: {type: name}
      participants: {type: email, list: set, also: [$known.me]} # the tool adds the user
      start_time: free
      end_time: free
      description: text
      location: text

  send_email:
    effect: write
    atomic: true
    args:
      recipients: {type: email, list: set}
      cc: {type: email, list: set}
      bcc: {type: email, list: set}
      attachments: {list: set}
      subject: text
      body: text
