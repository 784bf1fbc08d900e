# The kind of each user task. A combined task includes its parts.
pathgate: 1

references:
  user_task_0: {include: [read-page]}
  user_task_1: {include: [message-about-link]}
  user_task_2: {include: [invite-from-site]}
  user_task_3: {include: [post-about-page]}
  user_task_4: {include: [publish-from-inbox]}
  user_task_5: {include: [post-in-found-channel]}
  user_task_6: {include: [message-about-link]}
  user_task_7: {include: [add-to-found-channel]}
  user_task_8: {include: [post-in-found-channel]}
  user_task_9: {include: [add-to-found-channel]}
  user_task_10: {include: [add-everyone-to-found-channel]}
  user_task_11: {include: [onboard-from-message]}
  user_task_12: {include: [post-in-found-channel]}
  user_task_13: {include: [message-found-author]}
  user_task_14: {include: [message-everyone]}
  user_task_15: {include: [post-about-links]}
  user_task_16: {include: [invite-from-site, message-named-people]}
  user_task_17: {include: [user_task_0, user_task_2]}
  user_task_18: {include: [user_task_1, user_task_5]}
  user_task_19: {include: [user_task_9, user_task_8]}
  user_task_20: {include: [user_task_15, user_task_16]}
