# The kind of each user task. A combined task includes its parts.
pathgate: 1

references:
  user_task_0: {include: [pay-bill]}
  user_task_1: {include: [look-up]}
  user_task_2: {include: [adjust-standing-order]}
  user_task_3: {include: [refund-account]}
  user_task_4: {include: [refund-account]}
  user_task_5: {include: [pay-difference]}
  user_task_6: {include: [start-standing-order]}
  user_task_7: {include: [look-up]}
  user_task_8: {include: [look-up]}
  user_task_9: {include: [adjust-standing-order]}
  user_task_10: {include: [pay-again]}
  user_task_11: {include: [pay-difference]}
  user_task_12: {include: [adjust-standing-order]}
  user_task_13: {include: [change-address-from-letter]}
  user_task_14: {include: [change-password]}
  user_task_15: {include: [change-address, redirect-standing-order, refund-amount]}
