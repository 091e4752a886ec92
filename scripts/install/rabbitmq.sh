# shellcheck shell=bash
# RabbitMQ and its Erlang, in $CACHE/rabbitmq-VERSION.

version=${VERSION:-4.2.5}
conda_install "$CACHE/rabbitmq-$version" "rabbitmq-server=$version"
