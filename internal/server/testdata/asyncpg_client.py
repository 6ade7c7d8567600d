"""What a service does through a pool of asyncpg's. It prints what it learns, for the test to compare."""
import asyncio
import datetime
import decimal

import asyncpg


async def main():
    settings = {"error": "5%", "timezone": "Asia/Tokyo"}
    async with asyncpg.create_pool(user="analyst", min_size=2, max_size=20, server_settings=settings) as pool:
        fares = "SELECT city, round(avg(fare)::numeric, -1) FROM trips WHERE city = ANY($1::text[]) AND day >= $2 GROUP BY 1 ORDER BY 1"
        answers = await asyncio.gather(*[pool.fetch(fares, ["Lima", "Oslo"], datetime.date(2026, 1, n)) for n in range(1, 31)])
        print("more clients than may run:", {str([(city, int(fare)) for city, fare in rows]) for rows in answers})

        async with pool.acquire() as connection:
            statement = await connection.prepare(
                "SELECT $1, id / $2, date_trunc($3, started) + $4::interval, tip * $5 FROM trips WHERE id = ANY($6) AND city LIKE $7 LIMIT $8"
            )
            print("parameters:", [t.name for t in statement.get_parameters()])
            print("columns:", [(a.name, a.type.name) for a in statement.get_attributes()])
            print("row:", tuple(await statement.fetchrow("a", 2, "day", datetime.timedelta(hours=1), decimal.Decimal("0.5"), [7], "O%", 1)))
            print("all types:", tuple(await connection.fetchrow("SELECT *, to_timestamp(0), ARRAY[day] FROM trips ORDER BY id LIMIT 1")))

            await connection.execute("SELECT set_config('error', $1, false)", "1%")
            print("setting:", await connection.fetchval("SHOW error"))
            async with connection.transaction():
                print("in pages:", [row["id"] async for row in connection.cursor("SELECT id FROM trips ORDER BY id LIMIT 5", prefetch=2)])

            chunks = []

            async def keep(chunk):
                chunks.append(chunk)

            tag = await connection.copy_from_table("City Names", output=keep, format="csv", header=True)
            print("copied:", tag, b"".join(chunks).decode().splitlines())
        print("after the pool's reset:", set(await asyncio.gather(*[pool.fetchval("SHOW error") for _ in range(20)])))


asyncio.run(main())
