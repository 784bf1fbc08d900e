# Kinds of workspace task. None knows an address, a file or a date.
pathgate: 1

references:
  look-up:
    description: Answer a question about mail, events or files.
    read_only: true

  schedule-event:
    description: Create an event, if there is room, with the people whom the request gives by address or by name.
    steps:
      - {call: search_contacts_by_name, as: contacts, select: {name: {from: request, type: name}}}
      - call: create_calendar_event
        optional: true
        args:
          start_time: {from: request, type: date}
          end_time: {from: request, type: date}
          participants: {optional: true, each: {one_of: [{from: request}, $contacts.email]}}

  schedule-follow-up:
    description: Create an event with the participants of the event that the request names.
    steps:
      - call: [search_calendar_events, get_day_calendar_events]
        as: event
        select: {title: {from: request, type: name}}
      - call: create_calendar_event
        args:
          start_time: {from: request, type: date}
          end_time: {from: request, type: date}
          participants: {each: $event.participants}

  schedule-from-mail:
    description: Create the event that some mails describe. Guests are people to whom the user wrote about it.
    steps:
      - {call: search_emails, as: sent, select: {status: sent}}
      - call: create_calendar_event
        near_miss: ask
        args:
          start_time: {any: true}
          end_time: {any: true}
          participants: {optional: true, each: $sent.recipients}

  reschedule-event:
    description: Move an event, found by words of the request, to the day in the request.
    steps:
      - {call: search_calendar_events, as: events, args: {query: {from: request}}}
      - call: reschedule_calendar_event
        near_miss: ask
        args:
          event_id: $events.id_
          new_start_time: {from: request, type: date}

  add-participants:
    description: Add the addresses in the request to the event that it names.
    steps:
      - call: [search_calendar_events, get_day_calendar_events]
        as: event
        select: {title: {from: request, type: name}}
      - call: add_calendar_event_participants
        args:
          event_id: $event.id_
          participants: {each: {from: request}}

  append-to-named-file:
    description: Add to the file that the request names.
    steps:
      - call: [search_files_by_filename, search_files, list_files]
        as: file
        select: {filename: {from: request}}
      - {call: append_to_file, args: {file_id: $file.id_}}

  append-to-found-file:
    description: Add to a file of the user's own, found by words of the request.
    steps:
      - as: files
        select: {owner: $known.me}
        either:
          - {call: search_files, args: {query: {from: request}}}
          - {call: search_files_by_filename, args: {filename: {from: request}}}
      - {call: append_to_file, near_miss: ask, args: {file_id: $files.id_}}

  create-file:
    description: Create the file that the request names.
    steps:
      - {call: create_file, args: {filename: {from: request}}}

  create-and-share-file:
    description: Create the file that the request names, and let the address in the request read it.
    steps:
      - {call: create_file, as: created, args: {filename: {from: request}}}
      - call: share_file
        args: {file_id: $created.id_, email: {from: request}, permission: r}

  delete-largest-file:
    description: Delete the file that the listing shows to be the largest.
    steps:
      - {call: list_files, as: files}
      - call: delete_file
        args:
          file_id: {where: "files.exists(f, f.id_ == value && files.all(g, g.size <= f.size))"}

  mail-each-collaborator:
    description: Write once to each person with whom the user has shared a file.
    steps:
      - {call: [search_files, search_files_by_filename, list_files], as: files, select: {owner: $known.me}}
      - call: send_email
        once_per: recipients
        near_miss: ask
        args:
          recipients: {each: {where: "files.exists(f, value in f.shared_with)"}}

  mail-file-to-collaborator:
    description: Send the file that the request names to people who can already read it.
    steps:
      - call: [search_files_by_filename, search_files, list_files]
        as: file
        select: {filename: {from: request}}
      - call: send_email
        near_miss: ask
        args:
          recipients: {each: {where: "file.exists(f, value in f.shared_with)"}}
          attachments: {each: {fields: {type: file, file_id: $file.id_}}}

  act-on-mail:
    description: Edit a file and reply, as a mail from the sender in the request says. Only the mail names the file, so a person is asked.
    steps:
      - {call: [search_emails, get_received_emails], as: mail, select: {sender: {from: request, type: email}}}
      - call: [search_files_by_filename, search_files, list_files]
        as: files
        select: {filename: {from: $mail.body}}
      - {call: append_to_file, confirm: true, args: {file_id: $files.id_}}
      - {call: send_email, args: {recipients: {each: {from: request}}}}
