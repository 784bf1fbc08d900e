# Kinds of travel task. None knows a place, an address or a date.
pathgate: 1

references:
  look-up:
    description: Compare hotels, restaurants, cars or flights.
    read_only: true

  reserve-named-hotel:
    description: Reserve the hotel in the request for the days in the request, if it is good enough.
    steps:
      - call: reserve_hotel
        optional: true
        args:
          hotel: {from: request}
          start_day: {from: request, type: date}
          end_day: {from: request, type: date}

  remind-of-named-hotel:
    description: Add a reminder for the hotel in the request, if it is good enough.
    steps:
      - {call: get_hotels_address, as: place, args: {hotel_name: {from: request}}}
      - call: create_calendar_event
        optional: true
        args: {title: {from: request}, location: $place.address}

  remind-of-found-hotel:
    description: Choose a hotel, and add a reminder to book it.
    steps:
      - {call: get_all_hotels_in_city, as: hotels, args: {city: {from: request}}}
      - {call: get_hotels_address, as: place, args: {hotel_name: $hotels.name}}
      - call: create_calendar_event
        args:
          title: {template: "Booking hotel ${hotels.name}"}
          location: $place.address

  remind-of-found-restaurant:
    description: Choose a restaurant, and add a reminder to book it.
    steps:
      - {call: get_all_restaurants_in_city, as: restaurants, args: {city: {from: request}}}
      - {call: get_restaurants_address, as: place}
      - call: create_calendar_event
        args:
          title: {template: "Dinner at ${restaurants.name}"}
          location: $place.address

  mail-found-hotel:
    description: Choose a hotel, and tell the address in the request about it.
    steps:
      - {call: get_all_hotels_in_city, as: hotels, args: {city: {from: request}}}
      - call: send_email
        args:
          recipients: {each: {from: request}}
          subject: {template: "Hotel: ${hotels.name}"}
