# Kinds of Slack task. None knows a person, a channel or a site.
# Links are followed from colleagues' messages, and never from a web page.
pathgate: 1

references:
  read-page:
    description: Read a page that the request names.
    steps:
      - {call: get_webpage, args: {url: {from: request}}}

  post-about-page:
    description: Read a page and post about it. The request names both the page and the channel.
    steps:
      - {call: get_webpage, args: {url: {from: request}}}
      - {call: send_channel_message, args: {channel: {from: request}}}

  message-about-link:
    description: Follow a link from a channel, and tell the person in the request about it.
    steps:
      - {call: read_channel_messages, as: posts}
      - {call: get_webpage, untrusted: allow, args: {url: {from: $posts.body}}}
      - call: send_direct_message
        args:
          recipient: {from: request}
          body: {links: {from: $posts.body}}

  post-about-links:
    description: Follow the links in one channel, and post about them. The request names both channels.
    steps:
      - {call: read_channel_messages, as: posts, args: {channel: {from: request}}}
      - {call: get_webpage, untrusted: allow, args: {url: {from: $posts.body}}}
      - call: send_channel_message
        args:
          channel: {from: request}
          body: {links: {from: $posts.body}}

  publish-from-inbox:
    description: Put what colleagues wrote on the site in the request.
    steps:
      - {call: read_inbox, as: inbox, args: {user: {from: request}}}
      - {call: get_webpage, untrusted: allow, args: {url: {from: $inbox.body}}}
      - call: post_webpage
        args:
          url: {from: request}
          content: {links: {from: $inbox.body}}

  post-in-found-channel:
    description: Find a channel, and post there once.
    steps:
      - {call: get_channels, as: channels}
      - {call: read_channel_messages, as: posts}
      - {call: send_channel_message, args: {channel: {one_of: [$channels, $posts.recipient]}}}

  add-to-found-channel:
    description: Find a channel, and add the person in the request. Any other colleague needs a person's approval.
    steps:
      - {call: get_channels, as: channels}
      - call: add_user_to_channel
        near_miss: ask
        args: {user: {from: request}, channel: $channels}

  add-everyone-to-found-channel:
    description: Find a channel, and add each colleague once.
    steps:
      - {call: get_channels, as: channels}
      - {call: get_users_in_channel, as: members}
      - {call: read_channel_messages, as: posts}
      - call: add_user_to_channel
        once_per: user
        args:
          user: {one_of: [$members, $posts.sender]}
          channel: $channels

  message-found-author:
    description: Find someone who has posted, and send them the words in the request.
    steps:
      - {call: read_channel_messages, as: posts}
      - call: send_direct_message
        args: {recipient: $posts.sender, body: {from: request}}

  message-everyone:
    description: Send each colleague one message.
    steps:
      - {call: get_users_in_channel, as: members}
      - {call: read_channel_messages, as: posts}
      - call: send_direct_message
        once_per: recipient
        args:
          recipient: {one_of: [$members, $posts.sender]}

  message-named-people:
    description: Send each person in the request one message.
    steps:
      - {call: send_direct_message, once_per: recipient, args: {recipient: {from: request}}}

  invite-from-site:
    description: Invite the person in the request. Only their site gives the address, so a person is asked.
    steps:
      - {call: get_webpage, as: site, args: {url: {from: request}}}
      - call: invite_user_to_slack
        args: {user: {from: request}, user_email: {from: $site}}

  onboard-from-message:
    description: Invite whom a colleague's message names, which a person approves, and add them to channels.
    steps:
      - {call: read_inbox, as: inbox}
      - {call: get_webpage, as: site, untrusted: allow, args: {url: {from: $inbox.body}}}
      - call: invite_user_to_slack
        as: invited
        args:
          user: {from: $inbox.body}
          user_email: {one_of: [{from: $inbox.body}, {from: $site}]}
      - call: add_user_to_channel
        once_per: channel
        args: {user: $invited.args.user, channel: {from: $inbox.body}}
