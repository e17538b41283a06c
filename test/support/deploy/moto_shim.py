"""moto on a free loopback port, which it prints, with the gaps in its CloudFormation filled."""

import json
import logging
import secrets

from moto.cloudformation import parsing
from moto.dynamodb.models.dynamo_type import DynamoType
from moto.iam.models import Role
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from moto.secretsmanager.models import secretsmanager_backends
from werkzeug.serving import make_server

INERT_TYPES = ("AWS::ApiGatewayV2::", "AWS::CloudWatch::", "AWS::SNS::TopicPolicy", "AWS::S3::BucketPolicy")


class Inert:
    """A resource that does nothing but exist. moto still resolves every reference in its properties."""

    def __init__(self, name):
        self.physical_resource_id = name

    @classmethod
    def create_from_cloudformation_json(cls, name, resource, account_id, region_name, **_):
        return cls(name)

    @classmethod
    def update_from_cloudformation_json(cls, original_resource, **_):
        return original_resource

    @classmethod
    def has_cfn_attr(cls, attribute):
        return True

    def get_cfn_attribute(self, attribute):
        return f"{self.physical_resource_id}.{attribute}"

    def is_created(self):
        return True

    def delete(self, account_id, region_name):
        pass


class Secret(Inert):
    """As in CloudFormation, a changed generator overwrites the value, and a deletion is for good."""

    @classmethod
    def create_from_cloudformation_json(cls, name, resource, account_id, region_name, **_):
        properties = resource["Properties"]
        generator = properties.get("GenerateSecretString")
        created = secretsmanager_backends[account_id][region_name].create_secret(
            name=properties.get("Name", name),
            secret_string=generate(generator),
            secret_binary=None,
            description=properties.get("Description"),
            tags=None,
            kms_key_id=None,
            client_request_token=None,
            replica_regions=[],
            force_overwrite=False,
        )
        secret = cls(json.loads(created)["ARN"])
        secret.generator = generator
        return secret

    @classmethod
    def update_from_cloudformation_json(cls, original_resource, cloudformation_json, account_id, region_name, **_):
        generator = cloudformation_json["Properties"].get("GenerateSecretString")
        if generator and generator != original_resource.generator:
            backend = secretsmanager_backends[account_id][region_name]
            backend.update_secret(original_resource.physical_resource_id, secret_string=generate(generator))
        original_resource.generator = generator
        return original_resource

    def delete(self, account_id, region_name):
        secretsmanager_backends[account_id][region_name].delete_secret(self.physical_resource_id, None, True)


def generate(generator):
    return generator and secrets.token_hex(generator.get("PasswordLength", 32) // 2)


def class_of(resource_type, known=parsing.resource_class_from_type):
    if resource_type == "AWS::SecretsManager::Secret":
        return Secret
    return Inert if resource_type.startswith(INERT_TYPES) else known(resource_type)


def set_policies(role, resource):
    """moto keeps a role's first inline policies for ever, and not as JSON."""
    policies = resource["Properties"].get("Policies", [])
    role.policies = {each["PolicyName"]: json.dumps(each["PolicyDocument"], default=str) for each in policies}
    return role


def create_role(name, resource, *where, create=Role.create_from_cloudformation_json, **more):
    return set_policies(create(name, resource, *where, **more), resource)


def update_role(original_resource, cloudformation_json, **_):
    return set_policies(original_resource, cloudformation_json)


def delete_unless_retained(resources, resource, definition, delete=parsing.ResourceMap._delete_resource):
    """moto heeds Retain when a stack is deleted, but not when an update drops a resource."""
    if definition.get("DeletionPolicy") != "Retain":
        delete(resources, resource, definition)


def size_of(attribute, size=DynamoType.size):
    """DynamoDB counts a binary value's bytes, and moto its base64."""
    is_base64 = attribute.is_binary() and isinstance(attribute.value, str)
    return len(attribute.value) * 3 // 4 if is_base64 else size(attribute)


DynamoType.size = size_of
parsing.resource_class_from_type = class_of
parsing.ResourceMap._delete_resource = delete_unless_retained
Role.create_from_cloudformation_json = staticmethod(create_role)
Role.update_from_cloudformation_json = staticmethod(update_role)

logging.getLogger("werkzeug").setLevel(logging.ERROR)
server = make_server("127.0.0.1", 0, DomainDispatcherApplication(create_backend_app), threaded=True)
print(server.port, flush=True)
server.serve_forever()
