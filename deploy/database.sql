-- Run once with psql, as a superuser, with the two passwords in the environment.
\getenv owner_password OWNER_PASSWORD
\getenv app_password APP_PASSWORD

CREATE ROLE memoryhub_owner LOGIN PASSWORD :'owner_password';
CREATE ROLE memoryhub_app LOGIN PASSWORD :'app_password';
CREATE DATABASE memoryhub OWNER memoryhub_owner ENCODING 'UTF8' TEMPLATE template0;

\connect memoryhub
CREATE EXTENSION vector;
