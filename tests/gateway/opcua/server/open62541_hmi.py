"""An HMI on open62541's client, through the `o6` package. It prints what it saw, as JSON.

Without a licence key, `o6` may be used for ten minutes, after which it ends the process that
imported it. So it runs only here. Its server cannot be bound to loopback, and is never used.
"""

import asyncio
import json
import sys
from datetime import UTC, datetime, timedelta

import o6
from o6.ns.ns0 import datatypes

OBJECTS, SERVER, CONDITION_TYPE = "i=85", "i=2253", "i=2782"
ACKNOWLEDGE, REFRESH = "i=9111", "i=3875"
ALARM = "HighPressure:head"


def alarm_filter():
    wanted = datatypes.EventFilter.parse("SELECT /EventId, /ConditionName, /AckedState/Id")
    condition_id = datatypes.SimpleAttributeOperand()
    condition_id.typeDefinitionId = o6.NodeId(CONDITION_TYPE)
    condition_id.attributeId = o6.AttributeId.NODE_ID
    wanted.selectClauses = [*wanted.selectClauses, condition_id]
    return wanted


async def work(client):
    async def browse(node):
        found = await client.browse(node, resultMask=datatypes.BrowseResultMask.ALL)
        return {one.browseName.name: one.nodeId for one in found}

    async def alarm(acknowledged):
        while True:
            event_id, name, is_acknowledged, condition = (await events.get()).values()
            if (name, is_acknowledged) == (ALARM, acknowledged):
                return event_id, condition

    tags = await browse((await browse(OBJECTS))["tube"])
    values, events = asyncio.Queue(), asyncio.Queue()
    subscription = await client.createSubscription()
    await client.monitor(
        tags["head.Measured"], lambda value: values.put_nowait(value), subscription=subscription
    )
    await client.monitorEvent(
        SERVER, lambda event: events.put_nowait(event), alarm_filter(), subscription=subscription
    )
    seen = {"tags": list(tags), "values": [await values.get()]}
    print("watching", flush=True)
    seen["values"].append(await values.get())
    event_id, condition = await alarm(acknowledged=False)
    arguments = [event_id, o6.LocalizedText("Slowing down")]
    answers = [await client.call(condition, ACKNOWLEDGE, arguments) for _ in range(2)]
    await alarm(acknowledged=True)
    answers.append(await client.call(CONDITION_TYPE, REFRESH, [o6.UInt32(subscription.id)]))
    await alarm(acknowledged=True)
    seen["answers"] = [int(answer[0]) for answer in answers]
    now, hour = datetime.now(UTC), timedelta(hours=1)
    stored = await client.historyRead(tags["head.Measured"], now - hour, now + hour)
    seen["history"] = [one.value for one in stored.dataValues]
    return seen


async def main(endpoint, policy, certificate, key, uri, trusted, user, password):
    async with o6.Client(
        endpoint,
        certificate=certificate,
        privateKey=key,
        applicationUri=uri,
        trustList=[trusted],
        securityMode=datatypes.MessageSecurityMode.SIGN_AND_ENCRYPT,
        securityPolicy=policy,
        username=user,
        password=password,
    ) as client:
        print(json.dumps(await work(client)), flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
