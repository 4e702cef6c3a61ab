from django.urls import path

from chat.views import pages, streaming

urlpatterns = [
    path("", pages.new_chat, name="chat"),
    path("chat/list/", pages.more_conversations, name="chat_list"),
    path("chat/send/", streaming.send, name="chat_send"),
    path("chat/share/<uuid:id>/", pages.share, name="chat_share"),
    path("chat/<uuid:id>/", pages.show_conversation, name="conversation"),
    path("chat/<uuid:id>/learned/", pages.show_learned, name="chat_learned"),
    path("chat/<uuid:id>/messages/", pages.more_messages, name="chat_messages"),
    path("chat/<uuid:id>/rename/", pages.rename, name="chat_rename"),
    path("chat/<uuid:id>/retry/", streaming.retry, name="chat_retry"),
]
